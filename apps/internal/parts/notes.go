package parts

import (
	"fmt"
	"slices"
)

// Notes are what a user should know about how a file was read. Each kind is said once, with its first case and a count.
type Notes struct{ kinds []note }

type note struct {
	what, first string
	more        int
}

func (n *Notes) find(what string) int {
	return slices.IndexFunc(n.kinds, func(kind note) bool { return kind.what == what })
}

// Has reports whether a kind of note has been added.
func (n *Notes) Has(what string) bool { return n.find(what) >= 0 }

// Add counts a case of a kind. A note with no case is about the whole file.
func (n *Notes) Add(what, where string) {
	if i := n.find(what); i < 0 {
		n.kinds = append(n.kinds, note{what: what, first: where})
	} else if where != "" {
		n.kinds[i].more++
	}
}

// Sentences returns one for each kind.
func (n *Notes) Sentences(file string) (all []string) {
	for _, kind := range n.kinds {
		sentence := file + ": " + kind.what
		if kind.first != "" {
			sentence += ": " + kind.first
		}
		if kind.more > 0 {
			sentence += fmt.Sprintf(", and %d more", kind.more)
		}
		all = append(all, sentence)
	}
	return all
}
