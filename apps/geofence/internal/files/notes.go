package files

import (
	"fmt"
	"slices"
)

// notes are what a user should know about how a file was read. Each kind is
// said once, with its first case and a count.
type notes struct{ kinds []note }

type note struct {
	what, first string
	more        int
}

func (n *notes) find(what string) int {
	return slices.IndexFunc(n.kinds, func(kind note) bool { return kind.what == what })
}

func (n *notes) has(what string) bool { return n.find(what) >= 0 }

func (n *notes) note(what, where string) {
	if i := n.find(what); i >= 0 {
		n.kinds[i].more++
	} else {
		n.kinds = append(n.kinds, note{what: what, first: where})
	}
}

func (n *notes) sentences(file string) (all []string) {
	for _, kind := range n.kinds {
		sentence := fmt.Sprintf("%s: %s: %s", file, kind.what, kind.first)
		if kind.more > 0 {
			sentence += fmt.Sprintf(", and %d more", kind.more)
		}
		all = append(all, sentence)
	}
	return all
}
