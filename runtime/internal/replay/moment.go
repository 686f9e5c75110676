package replay

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/timetext"
)

// Moment is a record, given by its sequence or as the last at or before a time.
// The zero value gives none.
type Moment struct {
	Seq   uint64
	Time  time.Time
	BySeq bool
}

// IsZero reports whether no moment is given.
func (m Moment) IsZero() bool { return !m.BySeq && m.Time.IsZero() }

func (m Moment) String() string {
	if m.BySeq {
		return fmt.Sprint("record ", m.Seq)
	}
	return m.Time.UTC().Format(time.RFC3339Nano)
}

// Includes reports whether a record is at or before the moment.
func (m Moment) Includes(seq uint64, made time.Time) bool {
	return m.IsZero() || m.BySeq && seq <= m.Seq || !m.BySeq && !made.After(m.Time)
}

// ParseMoment reads a record's sequence, or a time or an age as timetext.Parse does.
func ParseMoment(text string, now time.Time) (Moment, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return Moment{}, nil
	}
	if seq, err := strconv.ParseUint(text, 10, 64); err == nil {
		return Moment{Seq: seq, BySeq: true}, nil
	}
	t, err := timetext.Parse(text, now)
	if errors.Is(err, timetext.ErrUnknown) {
		err = fmt.Errorf("%.60q is not a record's sequence such as 4096, a time such as 2030-01-31T09:30:00Z or 09:30, or an age such as 90m", text)
	}
	return Moment{Time: t}, err
}

// ErrNotRetained is wrapped by the error for a moment before a folder's history.
var ErrNotRetained = errors.New("is not retained")

// Find returns the sequence of a moment, or End for none.
func (f *Folder) Find(m Moment) (uint64, error) {
	if m.IsZero() {
		return f.End(), nil
	} else if m.BySeq {
		return m.Seq, f.check(m.Seq)
	}
	seq, err := f.SeqAt(m.Time)
	if err != nil || seq > f.First() {
		return min(seq, f.End()), err
	}
	head, err := ReadHead(f.Snapshots[0])
	if err == nil && head.Time.After(m.Time) {
		err = fmt.Errorf("%v %w; %s", m, ErrNotRetained, f.Retained())
	}
	return seq, err
}

func (f *Folder) check(seq uint64) error {
	switch {
	case seq < f.First():
		return fmt.Errorf("record %d %w; %s", seq, ErrNotRetained, f.Retained())
	case seq > f.Last:
		return fmt.Errorf("there is no record %d yet; %s", seq, f.Retained())
	case seq > f.End():
		return fmt.Errorf("record %d is not known to be stable; %s", seq, f.Retained())
	}
	return nil
}

// Retained says which moments can be had.
func (f *Folder) Retained() string {
	if f.End() == 0 {
		return f.Dir + " has no stable record"
	}
	return fmt.Sprintf("%s has the state from %s to %s", f.Dir, f.describe(max(f.First(), 1)), f.describe(f.End()))
}

func (f *Folder) describe(seq uint64) string {
	var made time.Time
	if seq == f.First() {
		head, _ := ReadHead(f.Snapshots[0])
		made = head.Time
	} else if record, err := f.Records(seq - 1).Next(); err == nil {
		made = record.Time()
	}
	if made.IsZero() { // damage, which whoever reads that far is told of
		return fmt.Sprint("record ", seq)
	}
	return fmt.Sprintf("record %d (%s)", seq, made.Format(time.RFC3339Nano))
}
