package oracle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/inspect"
)

// CheckJournal does random things on a real node, and compares what its folder
// says, read with no generated code, with plain Go and with the node's own hash.
func CheckJournal(t *testing.T, subject Subject) {
	schema, err := model.Decode(subject.Schema)
	testkit.Must(t, err)
	n := startNode(t, subject, schema)
	j := journalCheck{driver: &driver{Rand: rand.New(rand.NewPCG(1, 3)), schema: schema}, t: t, folder: inspect.Folder{Dir: n.dir}}
	plain := newEntity()
	for step := 1; step <= stepsPerSeed; step++ {
		draft := plain.clone()
		if err := n.do(func(root reflect.Value) error { return j.transact(root, draft, false) }); err == nil {
			plain = draft
		} else if !strings.Contains(err.Error(), "must be unique") {
			t.Fatal(err)
		}
		j.sameEntity("", j.state("", ""), plain, schema.Entity(schema.Root))
		if step%20 == 0 {
			hash := n.snapshot()
			j.sameEntity("", j.state("", ""), plain, schema.Entity(schema.Root))
			if verified := j.output(j.folder.Verify); !bytes.Contains(verified, []byte(hash)) {
				t.Fatalf("the node has %sbut its folder:\n%s", hash, verified)
			}
		}
	}
	j.checkPaths()
}

type journalCheck struct {
	*driver
	t      *testing.T
	folder inspect.Folder
}

func (j journalCheck) output(command func(context.Context, io.Writer) error) []byte {
	var out bytes.Buffer
	testkit.Must(j.t, command(j.t.Context(), &out))
	return out.Bytes()
}

func (j journalCheck) state(path, at string) json.RawMessage {
	return j.output(func(ctx context.Context, w io.Writer) error { return j.folder.State(ctx, w, path, at) })
}

type printedRecord struct {
	Record       uint64
	Transactions []struct {
		Changes []struct {
			Op, Path string
			Old, New json.RawMessage
		}
	}
}

// checkPaths follows the path of each change that is printed, to the value that was printed with it.
func (j journalCheck) checkPaths() {
	printed := json.NewDecoder(bytes.NewReader(j.output(func(ctx context.Context, w io.Writer) error { return j.folder.Print(ctx, w, inspect.Range{}) })))
	for followed := 0; ; {
		var r printedRecord
		err := printed.Decode(&r)
		if errors.Is(err, io.EOF) && followed >= 50 {
			return
		} else if err != nil {
			j.t.Fatalf("after %d changes: %v", followed, err)
		}
		for _, transaction := range r.Transactions {
			for _, c := range transaction.Changes {
				followed++
				if c.Op != "delete" {
					j.has(c.Path, r.Record, c.New)
				} else if !strings.Contains(c.Path[strings.Index(c.Path, "/")+1:], "/") { // no index above it can have moved
					j.has(c.Path, r.Record-1, c.Old)
				}
			}
		}
	}
}

// has checks a value, or some of an entity's fields.
func (j journalCheck) has(path string, record uint64, want json.RawMessage) {
	got := j.state(path, fmt.Sprint(record))
	var gotFields, wantFields map[string]json.RawMessage
	if json.Unmarshal(got, &gotFields) != nil || json.Unmarshal(want, &wantFields) != nil || wantFields == nil {
		gotFields, wantFields = map[string]json.RawMessage{"": bytes.TrimSpace(got)}, map[string]json.RawMessage{"": want}
	}
	for name, value := range wantFields {
		if !bytes.Equal(gotFields[name], value) {
			j.t.Fatalf("%s at record %d is %s, but its change has %s", path, record, got, want)
		}
	}
}
