package inspect

import (
	"context"
	"io"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// History writes a line of JSON for each transaction in a range that changed the part of the state at
// path, or anything inside that part.
func (f Folder) History(ctx context.Context, w io.Writer, path string, records Range) error {
	return f.read(ctx, w, func(s *session) error {
		after, last, err := s.span(records)
		if err != nil {
			return err
		}
		h := history{out: s.out}
		absent, err := h.aim(s, path, after, last)
		if err != nil {
			return err
		}
		r, err := s.Read(after)
		if err != nil {
			return err
		}
		h.state = r.State
		if err := r.ReadTo(last, h.transaction); err != nil || h.lines > 0 {
			return err
		} else if absent == nil {
			s.notef("it did not change between record %d and record %d", after, last)
		}
		return absent
	})
}

type history struct {
	text
	path  replay.Path
	out   io.Writer
	lines int
}

// aim reads the path as of the end of the range, whose model has its names and
// whose lists give its indexes their meaning. It returns why nothing is there then, if nothing is.
func (h *history) aim(s *session, path string, after, last uint64) (absent, err error) {
	end, err := s.stateAt(last)
	if err != nil {
		return nil, err
	}
	if h.path, err = end.State.ParsePath(path); err != nil {
		return nil, err
	}
	_, absent = end.State.Find(h.path)
	if !h.path.HasIndex() {
		return absent, nil
	}
	if end, err = s.Read(after); err != nil {
		return nil, err
	}
	if err := end.ReadTo(last, nil); err != nil {
		return nil, err
	}
	return absent, end.State.Pin(&h.path)
}

// concerns reports whether a change is to be shown, and for which field if not for all.
func (h *history) concerns(c replay.Change) (only *model.Field, shown bool) {
	itself, inside := h.path.Covers(c.Row)
	if itself {
		only = h.path.Field
	}
	return only, (inside || itself && (only == nil || !only.Type.IsCollection())) && shows(c, only)
}

func (h *history) transaction(tx *replay.Transaction) error {
	h.b = h.b[:0]
	for _, c := range tx.Changes {
		only, shown := h.concerns(c)
		if shown && len(h.b) == 0 {
			h.raw("{")
			h.place(tx.Position, tx.Time)
			h.cause(tx.Cause)
			h.raw(`,"changes":[`)
		}
		if shown {
			h.change(c, only)
		}
	}
	if len(h.b) == 0 || h.err != nil {
		return h.err
	}
	h.lines++
	h.raw("]}\n")
	_, err := h.out.Write(h.b)
	return err
}
