package shard

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
)

// AppendKey appends an encoded message's key as text: a string as it is, a number or an enum's number
// in decimal, and a uuid in its usual form. It reports false if the message has no key.
func (r *Routing) AppendKey(b []byte, messageType uint32, payload []byte) ([]byte, bool) {
	for i := range r.keys {
		k := &r.keys[i]
		if k.messageType == messageType {
			var room scratch
			return k.form.appendText(b, k.in(payload, &room)), true
		}
	}
	return b, false
}

func (f form) appendText(b, value []byte) []byte {
	switch f {
	case signed:
		return strconv.AppendInt(b, int64(binary.BigEndian.Uint64(value)), 10)
	case unsigned:
		return strconv.AppendUint(b, binary.BigEndian.Uint64(value), 10)
	case identifier:
		start := 0
		for _, end := range [...]int{4, 6, 8, 10, 16} {
			if start > 0 {
				b = append(b, '-')
			}
			b = hex.AppendEncode(b, value[start:end])
			start = end
		}
		return b
	}
	return append(b, value...)
}
