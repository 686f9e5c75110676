// Package inspect reads a node's data folder, and shows the app's state and its changes, now or at an
// earlier moment. It is what the "tandem journal" commands run. It is safe to use while the node runs,
// and needs none of the app's code.
//
//	folder := inspect.Folder{Dir: "data/a"}
//	err := folder.State(ctx, os.Stdout, "counters/visits", "90m")
//
// A path, such as counters/visits, picks out a part of the state. A moment is a record's sequence
// number, a time, or an age such as 90m. docs/journal.md describes both, and the output.
package inspect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// Folder is a node's data folder, which is its --data, with options for reading it.
type Folder struct {
	Dir string
	// Unstable includes the last few records, which may never have been acked and may yet be undone.
	Unstable bool
	// Notices is told which moment was read and what was left out. It may be nil.
	Notices io.Writer
}

// Range selects the records between two moments, both included. A moment is a record's sequence number,
// a time, or an age such as 90m. An empty moment sets no limit.
type Range struct{ From, To string }

// session is one reading of a folder.
type session struct {
	*replay.Folder
	out     *bufio.Writer
	notices io.Writer
}

func (f Folder) read(ctx context.Context, w io.Writer, run func(*session) error) error {
	folder, err := replay.Open(journal.ReadOnly{}, f.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	folder.Unstable, folder.Interrupted = f.Unstable, ctx.Err
	if err := folder.Settle(ctx); err != nil {
		return err
	}
	s := &session{folder, bufio.NewWriterSize(w, 64<<10), cmp.Or(f.Notices, io.Discard)}
	err = run(s)
	return cmp.Or(err, s.out.Flush())
}

func (s *session) notef(format string, args ...any) { fmt.Fprintf(s.notices, format+"\n", args...) }

// find returns the sequence of a moment, or of the end.
func (s *session) find(text string) (uint64, error) {
	m, err := replay.ParseMoment(text, time.Now())
	if err != nil {
		return 0, err
	}
	seq, err := s.Find(m)
	if !m.BySeq && seq == s.End() && seq < s.Last || m.BySeq && m.Seq > s.End() && m.Seq <= s.Last {
		s.notef("left out records %d to %d, which are not known to be stable; --unstable includes them", s.End()+1, s.Last)
	}
	return seq, err
}

// span returns the records in a range, as (after, last].
func (s *session) span(r Range) (after, last uint64, err error) {
	from, err := replay.ParseMoment(r.From, time.Now())
	if err != nil {
		return 0, 0, err
	}
	if last, err = s.find(r.To); err != nil {
		return 0, 0, err
	}
	switch {
	case from.BySeq:
		after, err = s.Find(replay.Moment{Seq: max(from.Seq, 1) - 1, BySeq: true})
	case !from.IsZero():
		after, err = s.Find(replay.Moment{Time: from.Time.Add(-1)})
	}
	if errors.Is(err, replay.ErrNotRetained) || from.IsZero() && s.First() > 0 {
		s.notef("records before %d are not retained; %s", s.First()+1, s.Retained())
		return s.First(), last, nil
	} else if err == nil && after > last {
		err = fmt.Errorf("the range starts at record %d, which is after its end, record %d", after+1, last)
	}
	return after, last, err
}

// stateAt returns a reader whose state has a model.
func (s *session) stateAt(seq uint64) (*replay.Reader, error) {
	r, err := s.Read(seq)
	if err == nil && r.State.Schema == nil {
		err = fmt.Errorf("that is before the first record; %s", s.Retained())
	}
	return r, err
}
