package retained

// Writes is bytes on their way to segments. The zero value has none.
type Writes struct {
	spans []span
	data  []byte
}

type span struct {
	id     ID
	offset int64
	size   int
	atEnd  bool
}

// Extend adds a copy of bytes that belong at a segment's end. Whatever its file
// has from that offset on is of a history that was undone.
func (w *Writes) Extend(id ID, offset int64, data []byte) {
	w.add(span{id, offset, len(data), true}, data)
}

// Fill adds a copy of bytes that belong before a segment's end.
func (w *Writes) Fill(id ID, offset int64, data []byte) {
	w.add(span{id, offset, len(data), false}, data)
}

func (w *Writes) add(next span, data []byte) {
	w.data = append(w.data, data...)
	if count := len(w.spans); count > 0 {
		if last := &w.spans[count-1]; last.id == next.id && last.atEnd == next.atEnd && last.offset+int64(last.size) == next.offset {
			last.size += next.size
			return
		}
	}
	w.spans = append(w.spans, next)
}

// Omit takes out the bytes for a set of segments.
func (w *Writes) Omit(segments Table) {
	if len(segments) == 0 {
		return
	}
	all := *w
	*w = Writes{}
	for _, s := range all.spans {
		if _, omitted := segments[s.id]; !omitted {
			w.add(s, all.data[:s.size])
		}
		all.data = all.data[s.size:]
	}
}

// Segments returns the segments that have bytes here. Only their sizes are set.
func (w *Writes) Segments() Table {
	segments := Table{}
	for _, s := range w.spans {
		segments[s.id] = Content{Size: s.offset + int64(s.size)}
	}
	return segments
}

// Empty reports whether there is nothing to write.
func (w *Writes) Empty() bool { return len(w.spans) == 0 }

// Bytes returns how many there are.
func (w *Writes) Bytes() int { return len(w.data) }

// Reset empties it, and lets its memory go if that is over a size.
func (w *Writes) Reset(keepBytes int) {
	if w.spans, w.data = w.spans[:0], w.data[:0]; cap(w.data) > keepBytes {
		*w = Writes{}
	}
}
