package wire

// Skip passes over one value. It counts instead of recursing, so nesting of
// any depth costs no stack.
func (r *Reader) Skip() {
	data, next := r.data, r.next
	for pending := uint64(1); pending > 0; pending-- {
		if next >= len(data) {
			r.Fail(errTruncated)
			return
		}
		if s := shapes[data[next]]; s.bytes > 0 {
			next, pending = next+int(s.bytes), pending+uint64(s.holds)
			continue
		}
		r.next = next
		pending += r.skipCounted()
		if r.err != nil {
			return
		}
		next = r.next
	}
	r.next = next
	if next > len(data) {
		r.Fail(errTruncated)
	}
}

// Value passes over the next value and returns its encoding, which aliases the buffer.
func (r *Reader) Value() []byte {
	start := r.next
	r.Skip()
	return r.data[start:r.next]
}

// skipCounted passes over a value whose length follows its tag. For a map or an array it passes
// only the header, and returns how many values follow.
func (r *Reader) skipCounted() (holds uint64) {
	switch tag := r.data[r.next]; {
	case tag == map16, tag == map32:
		return 2 * uint64(r.Map())
	case tag == array16, tag == array32:
		return uint64(r.Array())
	case tag >= ext8 && tag <= ext32:
		r.take(int(r.number(1<<(r.tag()-ext8))) + 1)
	default:
		r.Raw()
	}
	return 0
}

// shape is what a tag alone says of its value: its size, and how many others follow as its parts.
type shape struct{ bytes, holds uint8 }

var shapes = func() (all [256]shape) {
	for i := range all {
		switch tag := uint8(i); {
		case tag < fixMap, tag >= negative, tag == tagNil, tag == tagFalse, tag == tagTrue:
			all[i] = shape{bytes: 1}
		case tag < fixArray:
			all[i] = shape{1, 2 * (tag - fixMap)}
		case tag < fixString:
			all[i] = shape{1, tag - fixArray}
		case tag < tagNil:
			all[i] = shape{bytes: 1 + tag - fixString}
		case tag == tagFloat, tag == tagDouble:
			all[i] = shape{bytes: 1 + 4<<(tag-tagFloat)}
		case tag >= uint8Tag && tag <= int64Tag:
			all[i] = shape{bytes: 1 + 1<<((tag-uint8Tag)%4)}
		case tag >= fixExt1 && tag <= fixExt16:
			all[i] = shape{bytes: 2 + 1<<(tag-fixExt1)}
		}
	}
	return all
}()

// SeekField reads a map of fields up to the value of the field with an id, and reports whether it found the field.
func (r *Reader) SeekField(id uint16) bool {
	for n := r.Map(); n > 0 && r.err == nil; n-- {
		if r.Uint(16) == uint64(id) {
			return true
		}
		r.Skip()
	}
	return false
}

func describe(tag byte) string {
	switch {
	case tag < fixMap, tag >= negative, tag >= uint8Tag && tag <= int64Tag:
		return "an integer"
	case tag < fixArray, tag == map16, tag == map32:
		return "a map"
	case tag < fixString, tag == array16, tag == array32:
		return "a list"
	case tag < tagNil, tag >= string8 && tag <= string32:
		return "a string"
	case tag == tagNil:
		return "nil"
	case tag == tagFalse, tag == tagTrue:
		return "a boolean"
	case tag >= bin8 && tag <= bin32:
		return "binary data"
	case tag == tagFloat, tag == tagDouble:
		return "a fraction"
	case tag >= ext8 && tag <= ext32, tag >= fixExt1 && tag <= fixExt16:
		return "an extension"
	}
	return "a byte that is not MessagePack"
}
