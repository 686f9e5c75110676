package wire

import "iter"

// Limits on a request's shape. The fullest batch has about 750 values, 6 deep.
const (
	maxValues = 2048
	maxDepth  = 8
)

const root = 0 // which is nobody's child, so that zero also means none

type kind uint8

const (
	kindText kind = iota // or a number or a boolean, as it was spelt
	kindObject
	kindArray
	kindNull
)

// node is one value of a request.
type node struct {
	name, text  []byte
	first, next int32 // its first child, and its next sibling
	count       int32 // of children
	kind        kind
}

// tree is what both parsers make.
type tree struct{ nodes []node }

func (t *tree) reset() {
	clear(t.nodes)
	t.nodes = t.nodes[:0]
}

// insert adds a child after a sibling, or else first. It fails if the tree is full.
func (t *tree) insert(parent, after int32, name []byte) (child int32, ok bool) {
	if len(t.nodes) > maxValues {
		return 0, false
	}
	child = int32(len(t.nodes))
	t.nodes = append(t.nodes, node{name: name})
	link := &t.nodes[parent].first
	if after != 0 {
		link = &t.nodes[after].next
	}
	t.nodes[child].next, *link = *link, child
	t.nodes[parent].count++
	return child, true
}

// children passes over nulls.
func (t *tree) children(n *node) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		for i := n.first; i != 0; i = t.nodes[i].next {
			if t.nodes[i].kind != kindNull && !yield(&t.nodes[i]) {
				return
			}
		}
	}
}

func tooComplex(f Fault) error {
	return f.Errorf("A request may have %d values, nested %d deep.", maxValues, maxDepth)
}
