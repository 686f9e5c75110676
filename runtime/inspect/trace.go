package inspect

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
)

const maxSteps = 10_000

// Trace follows one request through the journals in some folders, which may be of several shards and apps. The request
// is an idempotency key, the id of an effect, or a W3C trace id. Trace writes a line of JSON for each step, after the step that led to it.
// It reads the records from a moment on, and returns an error if they have no such request.
func Trace(ctx context.Context, w io.Writer, folders []Folder, request, from string) error {
	t := &tracer{request: cmp.Or(frame.TraceID(request), request), causes: map[link]*step{}, steps: map[stepID]*step{}}
	// A step may lead to one in a folder that has already been read, so they are read in turn until none has more.
	for i, unchanged := 0, 0; unchanged < len(folders); i++ {
		before := len(t.steps)
		folder := folders[i%len(folders)]
		if i >= len(folders) {
			folder.Notices = nil
		}
		if err := folder.read(ctx, io.Discard, func(s *session) error { return t.search(s, from) }); err != nil {
			return err
		}
		unchanged++
		if len(t.steps) > before {
			unchanged = 1
		}
	}
	if len(t.steps) == 0 {
		return fmt.Errorf("the retained records have no call with the key or the trace id %.80q, and no such effect", request)
	}
	return t.write(w)
}

// tracer gathers the steps of one request.
type tracer struct {
	request string
	causes  map[link]*step // by what each has left for a later step
	steps   map[stepID]*step
	found   []*step
}

// stepID is the same in both folders of a pair.
type stepID struct {
	cluster             string
	record              uint64
	transaction, change int
}

// step is a transaction, or one change of the runtime's own.
type step struct {
	link     link // by which it was reached
	time     time.Time
	members  []byte // of its JSON
	children []*step
}

func (t *tracer) search(s *session, from string) error {
	after, last, err := s.span(Range{From: from})
	if err != nil {
		return err
	}
	r, err := s.Read(after)
	if err != nil {
		return err
	}
	v := visit{tracer: t, session: s, state: r.State}
	return r.ReadTo(last, v.transaction)
}

// write numbers the steps depth first. It trusts the shards' clocks only to order the steps that have one cause.
func (t *tracer) write(w io.Writer) error {
	root := new(step)
	slices.SortStableFunc(t.found, func(a, b *step) int { return a.time.Compare(b.time) })
	for _, s := range t.found {
		parent := t.causes[s.link]
		if parent == nil || parent == s {
			parent = root
		}
		parent.children = append(parent.children, s)
	}
	var out []byte
	count := 0
	var walk func(parent *step, after int)
	walk = func(parent *step, after int) {
		for _, s := range parent.children {
			count++
			out = fmt.Appendf(out, `{"step":%d,"after":%d,%s}`+"\n", count, after, s.members)
			walk(s, count)
		}
	}
	walk(root, 0)
	_, err := w.Write(out)
	return err
}
