package track

import (
	"cmp"
	"container/heap"
	"errors"
	"io/fs"
	"iter"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Stored is one vehicle's track on disk.
type Stored struct {
	Index fleet.TrackIndex
	// Read returns a chunk's bytes, or fs.ErrNotExist if its segment has expired.
	Read func(fleet.Subtree) ([]byte, error)
	// Repair is called once if a chunk cannot be read whole. If it returns nil, the chunk is read again.
	Repair func(fleet.Subtree) error
}

// From yields the points at or after a time, oldest first, or ends with an error.
// Those of one time come in the order in which they were stored, repeats included.
func (s Stored) From(at int64) iter.Seq2[Point, error] { return s.search(at, 1) }

// Before yields the points before a time, in the reverse order.
func (s Stored) Before(at int64) iter.Seq2[Point, error] { return s.search(at-1, -1) }

// search goes best first: of the points that it has read and the subtrees that it has not,
// it always takes the one that starts soonest.
func (s Stored) search(from, direction int64) iter.Seq2[Point, error] {
	return func(yield func(Point, error) bool) {
		pending := frontier{direction: direction}
		pending.addTrees(s.Index.Roots, from)
		for pending.Len() > 0 {
			next := heap.Pop(&pending).(*candidate)
			if next.point != nil {
				if !yield(*next.point, nil) {
					return
				}
				continue
			}
			children, points, err := s.open(next.tree)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				yield(Point{}, err)
				return
			}
			pending.addTrees(children, from)
			for i := range points {
				if direction*points[i].At >= direction*from {
					heap.Push(&pending, &candidate{at: points[i].At, tree: next.tree, point: &points[i], index: i})
				}
			}
		}
	}
}

func (s Stored) open(tree fleet.Subtree) (children []fleet.Subtree, points []Point, err error) {
	for repaired := false; ; repaired = true {
		var chunk []byte
		chunk, err = s.Read(tree)
		if err == nil {
			children, points, err = parseChunk(chunk)
		}
		if err == nil || repaired {
			return children, points, err
		}
		err = s.Repair(tree)
		if err != nil {
			return nil, nil, err
		}
	}
}

// candidate is a subtree, or a point from the chunk at its root.
type candidate struct {
	at    int64
	tree  fleet.Subtree
	point *Point
	index int // of the point in its chunk
}

// frontier is a heap of candidates.
type frontier struct {
	direction  int64
	candidates []*candidate
}

func (f *frontier) addTrees(trees []fleet.Subtree, from int64) {
	for _, tree := range trees {
		first, last := tree.Earliest, tree.Latest
		if f.direction < 0 {
			first, last = last, first
		}
		if f.direction*last >= f.direction*from {
			heap.Push(f, &candidate{at: first, tree: tree})
		}
	}
}

func (f *frontier) Less(i, j int) bool {
	a, b := f.candidates[i], f.candidates[j]
	if a.at == b.at && (a.point == nil) != (b.point == nil) {
		return a.point == nil // the subtree may have a point of that time that comes first
	}
	order := cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.tree.Segment, b.tree.Segment), cmp.Compare(a.tree.Offset, b.tree.Offset), a.index-b.index)
	return f.direction*int64(order) < 0
}

func (f *frontier) Len() int { return len(f.candidates) }
func (f *frontier) Swap(i, j int) {
	f.candidates[i], f.candidates[j] = f.candidates[j], f.candidates[i]
}
func (f *frontier) Push(c any) { f.candidates = append(f.candidates, c.(*candidate)) }

func (f *frontier) Pop() any {
	last := f.candidates[len(f.candidates)-1]
	f.candidates = f.candidates[:len(f.candidates)-1]
	return last
}

// Page returns about limit points of a period, without repeats, and the time from which to go on.
func (s Stored) Page(since, until int64, limit int) (points []Point, next int64, err error) {
	for p, err := range s.From(since) {
		switch {
		case err != nil:
			return nil, 0, err
		case p.At >= until:
			return points, until, nil
		case len(points) >= limit && p.At > points[len(points)-1].At:
			return points, p.At, nil
		case !isAmong(&p, points):
			points = append(points, p)
		}
	}
	return points, until, nil
}
