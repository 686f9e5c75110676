package store

import "github.com/tidwall/btree"

// forest has a tree of rows for each owner that has any. It is not generic
// because compiling the tree afresh for each type of key takes a second.
type forest struct {
	trees slab[*btree.BTreeG[link]]
	spare *btree.BTreeG[link]
	less  func(a, b link) bool
}

func (f *forest) add(owner uint32, row link) {
	tree := f.trees.find(owner)
	if tree == nil {
		tree = f.trees.claim(owner)
		*tree, f.spare = f.spare, nil
		if *tree == nil {
			*tree = btree.NewBTreeGOptions(f.less, btree.Options{NoLocks: true})
		}
	}
	(*tree).Set(row)
}

func (f *forest) remove(owner uint32, row link) {
	tree := *f.trees.at(owner)
	tree.Delete(row)
	if tree.Len() == 0 {
		f.spare = tree
		f.trees.release(owner)
	}
}

// at returns the row that has i before it.
func (f *forest) at(owner uint32, i int) link {
	row, _ := (*f.trees.at(owner)).GetAt(i)
	return row
}

// end returns the first row, or the last.
func (f *forest) end(owner uint32, last bool) (row link) {
	switch tree := f.trees.find(owner); {
	case tree == nil:
	case last:
		row, _ = (*tree).Max()
	default:
		row, _ = (*tree).Min()
	}
	return row
}

// beyond returns the nearest row after from, or before it.
func (f *forest) beyond(owner uint32, from link, backward bool) (row link) {
	take := func(next link) (more bool) {
		if f.less(from, next) || f.less(next, from) {
			row = next
		}
		return row == 0
	}
	switch tree := f.trees.find(owner); {
	case tree == nil:
	case backward:
		(*tree).Descend(from, take)
	default:
		(*tree).Ascend(from, take)
	}
	return row
}
