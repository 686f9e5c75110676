package shard

import (
	"testing"

	"github.com/tandem-platform/tandem/model/wire"
)

func TestAppendKey(t *testing.T) {
	fieldOne := func() []byte { return []byte{0x81, 1} }
	for want, c := range map[string]struct {
		form    form
		payload []byte
	}{
		"tea":                                  {text, wire.AppendString(fieldOne(), "tea")},
		"-7":                                   {signed, wire.AppendInt(fieldOne(), -7)},
		"18446744073709551615":                 {unsigned, wire.AppendUint(fieldOne(), 1<<64-1)},
		"01000000-0000-0000-0000-0000000000ff": {identifier, wire.AppendBytes(fieldOne(), []byte{0: 1, 15: 0xff})},
	} {
		routing := Routing{keys: []key{{3, field{[]uint16{1}, c.form}}}}
		got, has := routing.AppendKey(nil, 3, c.payload)
		_, otherHas := routing.AppendKey(nil, 4, c.payload)
		if string(got) != want || !has || otherHas {
			t.Errorf("got %q, %v and %v; want %q", got, has, otherHas, want)
		}
	}
}
