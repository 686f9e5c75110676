package track

import (
	"iter"
	"slices"
	"time"
)

const (
	// The context on each side of late points has at least enough points to confirm any usual change.
	leastContext = 32
	// These bound the work of one review.
	mostContext = 5000
	mostBetween = 5000
)

// Stretch is a part of a track into which some late points fall.
type Stretch struct {
	Known []Point // without the late ones
	Late  []Point // none of which is known
	Done  int     // how many of the late points that were offered it accounts for, with those before them
}

// Stretch returns the next stretch in which to review some late points, which are in order of time.
// The first few, up to done, have been reviewed, and so count as known.
func (s Stored) Stretch(late []Point, done int, context time.Duration) (Stretch, error) {
	first, last := late[done].At, late[len(late)-1].At
	between, next, err := s.Page(first, last+1, mostBetween)
	if err != nil {
		return Stretch{}, err
	}
	before, err := takeContext(s.Before(first), first, context)
	if err != nil {
		return Stretch{}, err
	}
	after, err := takeContext(s.From(next), next, context)
	if err != nil {
		return Stretch{}, err
	}
	slices.Reverse(before)
	reviewed := late[:done]
	if len(before) >= leastContext { // the track may go back further than it was read
		reviewed = slices.DeleteFunc(slices.Clone(reviewed), func(p Point) bool { return p.At < before[0].At })
	}
	stretch := Stretch{Known: Merge(before, between, after, reviewed), Done: done}
	for ; stretch.Done < len(late) && late[stretch.Done].At < next; stretch.Done++ {
		if p := &late[stretch.Done]; !isAmong(p, stretch.Known) && !isAmong(p, stretch.Late) {
			stretch.Late = append(stretch.Late, *p)
		}
	}
	return stretch, nil
}

// takeContext takes the points that are within some time of where a search starts, and a few more.
func takeContext(search iter.Seq2[Point, error], start int64, context time.Duration) (points []Point, _ error) {
	beyond := 0
	for p, err := range search {
		if err != nil {
			return nil, err
		}
		points = append(points, p)
		if max(p.At-start, start-p.At) >= context.Milliseconds() {
			beyond++
		}
		if beyond == leastContext || len(points) == mostContext {
			break
		}
	}
	return points, nil
}
