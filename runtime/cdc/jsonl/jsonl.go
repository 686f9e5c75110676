// Package jsonl is the capture sink for a file of JSON lines.
//
// The file starts with a header. Each batch is a line for each change, and then one
// for its commit, which has the checkpoint. Lines after the last commit do not count,
// and the next batch replaces them.
package jsonl

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/cdc"
)

const (
	header       = `{"op":"header","format":"tandem-cdc","version":1}` + "\n"
	snapshotLine = `{"op":"snapshot"}` + "\n"
)

type commitLine struct {
	Op string `json:"op"`
	cdc.Checkpoint
}

// Driver returns the driver for targets of the form jsonl:FILE. Pass it to cdc.NewExtension.
func Driver() cdc.Driver {
	return cdc.Driver{Schemes: []string{"jsonl"}, Example: "jsonl:FILE", Open: open}
}

func open(target, prefix string) (cdc.Sink, error) {
	_, name, _ := strings.Cut(target, ":")
	if name == "" || name == "-" {
		return nil, errors.New("give a file after jsonl:, since that is where the position is kept")
	} else if prefix != "" {
		return nil, errors.New("a file of JSON lines takes no prefix; give each capture a file of its own")
	}
	path, err := filepath.Abs(name)
	return sink{path}, err
}

// sink opens its file for each call, so that it sees what other capturers have done.
type sink struct{ path string }

func (s sink) String() string { return "jsonl:" + s.path }

func (s sink) Checkpoint(ctx context.Context) (checkpoint cdc.Checkpoint, err error) {
	err = s.use(ctx, func(_ *os.File, last commit) error {
		checkpoint = last.checkpoint
		return nil
	})
	return checkpoint, err
}

func (s sink) Commit(ctx context.Context, batch *cdc.Batch) error {
	return s.use(ctx, func(file *os.File, last commit) error {
		if last.checkpoint != batch.After {
			return cdc.ErrMoved
		} else if err := file.Truncate(last.end); err != nil {
			return err
		}
		out := lines{Writer: bufio.NewWriterSize(io.NewOffsetWriter(file, last.end), 64<<10)}
		if last.end == 0 {
			out.text(header)
		}
		out.batch(batch)
		// A power cut must not leave the commit without all that comes before it.
		if err := errors.Join(out.Flush(), file.Sync()); err != nil {
			return err
		}
		return errors.Join(json.NewEncoder(out).Encode(commitLine{"commit", batch.Through}), out.Flush(), file.Sync())
	})
}

// use calls work with the file locked.
func (s sink) use(ctx context.Context, work func(file *os.File, last commit) error) error {
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	file, err := os.OpenFile(s.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	last, err := lastCommit(file)
	if err == nil {
		err = work(file, last)
	}
	return errors.Join(err, file.Close())
}

// lines writes changes. Its first error sticks, and Flush returns it.
type lines struct {
	*bufio.Writer
	values []cdc.Value
}

func (l *lines) text(text string) { _, _ = l.WriteString(text) }

func (l *lines) batch(batch *cdc.Batch) {
	for _, c := range batch.Changes {
		l.change(c)
	}
	if batch.Snapshot != nil {
		l.text(snapshotLine)
		for c := range batch.Snapshot {
			l.change(c)
		}
	}
}

func (l *lines) change(c cdc.Change) {
	b := append(append(l.AvailableBuffer(), `{"op":"`...), c.Op.String()...)
	b = jsonform.AppendString(append(b, `","table":`...), c.Table.Name)
	b = jsonform.AppendString(append(b, `,"path":`...), c.Path())
	b = strconv.AppendUint(append(b, `,"record":`...), c.Record, 10)
	b = strconv.AppendInt(append(b, `,"transaction":`...), int64(c.Transaction), 10)
	b = append(c.Time().AppendFormat(append(b, `,"time":"`...), time.RFC3339Nano), '"')
	l.values = c.AppendOld(l.values[:0])
	b = appendRow(b, `,"old":`, l.values)
	l.values = c.AppendNew(l.values[:0])
	b = appendRow(b, `,"new":`, l.values)
	_, _ = l.Write(append(b, "}\n"...))
}

func appendRow(b []byte, member string, values []cdc.Value) []byte {
	if len(values) == 0 {
		return b
	}
	b = append(append(b, member...), '{')
	for _, v := range values {
		b = append(v.AppendJSON(append(jsonform.AppendString(b, v.Column.Name), ':')), ',')
	}
	return append(b[:len(b)-1], '}')
}
