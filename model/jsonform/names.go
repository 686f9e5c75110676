package jsonform

import (
	"strings"
	"unicode"

	"github.com/tandem-platform/tandem/model"
)

const ambiguous = -1

// names finds a name's index from any of its spellings: vehicle_id, vehicleId
// or VehicleID.
type names struct {
	all           []string
	exact, folded map[string]int
}

// add adds a declaration, which also answers to any other name that it has had.
func (n *names) add(d model.Decl) {
	if n.all == nil {
		n.exact, n.folded = map[string]int{}, map[string]int{}
	}
	index := len(n.all)
	n.all = append(n.all, d.Name)
	for _, name := range []string{d.Name, d.FirstName()} {
		n.exact[name] = index
		if other, taken := n.folded[fold(name)]; taken && other != index {
			n.folded[fold(name)] = ambiguous
		} else {
			n.folded[fold(name)] = index
		}
	}
}

func (n *names) find(spelling string) (index int, found bool) {
	index, found = n.exact[spelling]
	if !found {
		index, found = n.folded[fold(spelling)]
	}
	return index, found && index != ambiguous
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
