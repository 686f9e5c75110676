package control_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/control"
)

// tree nests as deeply as its input does.
type tree struct {
	Name     string `msgpack:"name,omitempty"`
	Data     []byte `json:"data,omitempty"`
	Number   int64  `msgpack:"number,omitempty"`
	Branches []tree `msgpack:"branches,omitempty"`
}

const branches = "\x81\xa8branches"

// nested returns maps and lists to a depth, which must be even.
func nested(depth int) string { return strings.Repeat(branches+"\x91", depth/2) + "\x80" }

// wide returns a tree that has so many values in all.
func wide(values int) string {
	count := values - 3
	return branches + string(wire.AppendArray(nil, count)) + strings.Repeat("\x80", count)
}

var cases = []struct{ name, data, refusal string }{
	{"every kind of field", "\x83\xa4name\xa1n\xa4data\xc4\x01d\xa6number\xff", ""},
	{"the greatest depth", nested(control.MaxDepth), ""},
	{"the most values", wide(control.MaxValues), ""},
	{"too deep", nested(control.MaxDepth + 2), "nested over 8 deep"},
	{"too many values", wide(control.MaxValues + 1), "over 65536 values"},
	{"nothing", "", "ends"},
	{"a list that claims four billion items", branches + "\xdd\xff\xff\xff\xff", "ends"},
	{"a map that claims four billion fields", "\xdf\xff\xff\xff\xff", "ends"},
	{"a blob that claims 4 GiB", "\x81\xa4data\xc6\xff\xff\xff\xff", "ends"},
	{"bytes after the message", "\x80\x00", "stray bytes"},
	{"an extension", "\x81\xa4name\xd4\x80\x00", "extension"},
	{"an unknown field", "\x81\xa1x\x00", "unknown field"},
}

func TestDecodeKeepsToItsLimits(t *testing.T) {
	for _, c := range cases {
		_, err := control.Decode[tree]([]byte(c.data))
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got error %v, want %q", c.name, err, c.refusal)
		}
	}
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func FuzzDecode(f *testing.F) {
	for _, c := range cases {
		if len(c.data) < 1000 {
			f.Add([]byte(c.data))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := allocated()
		decoded, err := control.Decode[tree](data)
		used := allocated() - before
		if used > 1<<20+1000*uint64(len(data)) {
			t.Fatalf("%d bytes of input took %d of memory", len(data), used)
		}
		if err != nil {
			return
		}
		first, err := control.Append(nil, &decoded)
		if err != nil {
			t.Fatal(err)
		}
		decoded, err = control.Decode[tree](first)
		if err != nil {
			t.Fatalf("its own encoding %x was refused: %v", first, err)
		}
		second, err := control.Append(nil, &decoded)
		if err != nil || !bytes.Equal(first, second) {
			t.Errorf("%x came back as %x, error %v", first, second, err)
		}
	})
}
