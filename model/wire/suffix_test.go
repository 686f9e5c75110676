package wire_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/model/wire"
)

func TestASuffixCostsOnlyWhatWasAdded(t *testing.T) {
	was := bytes.Repeat([]byte("x"), 1000)
	got := wire.AppendBytesChange(nil, was, slices.Concat(was, []byte("ab")))
	if want := "\xc7\x02\x01ab"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzAChangeOfBytesGivesTheNewBytes(f *testing.F) {
	f.Add([]byte("abc"), []byte("abcd"))
	f.Add([]byte("abc"), []byte("ab"))
	f.Add([]byte("abc"), []byte("abc"))
	f.Add([]byte("abc"), []byte("xbcd"))
	f.Add([]byte{}, []byte("a"))
	f.Add([]byte("\xc7\x09\x01a"), []byte{})
	f.Add(make([]byte, 1), make([]byte, 256))
	f.Add(make([]byte, 1), make([]byte, 257))
	f.Fuzz(func(t *testing.T, was, now []byte) {
		wire.NewReader(was).BytesChange(nil) // which must not panic, whatever it reads

		change := wire.AppendBytesChange(nil, was, now)
		r := wire.NewReader(change)
		got := r.BytesChange(slices.Clone(was))
		if err := r.Finish(); err != nil || !bytes.Equal(got, now) {
			t.Errorf("read %q, error %v", got, err)
		}
		if wire.IsSuffix(change) {
			change = wire.WithSuffix(wire.AppendBytes(nil, was), change)
		}
		if !bytes.Equal(change, wire.AppendBytes(nil, now)) {
			t.Errorf("the whole value is %q", change)
		}
	})
}
