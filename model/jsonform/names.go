package jsonform

import (
	"strings"
	"unicode"
)

const ambiguous = -1

// names finds a name's index from any of its spellings: vehicle_id, vehicleId
// or VehicleID.
type names struct {
	all           []string
	exact, folded map[string]int
}

func (n *names) add(name string) {
	if n.all == nil {
		n.exact, n.folded = map[string]int{}, map[string]int{}
	}
	index := len(n.all)
	n.all, n.exact[name] = append(n.all, name), index
	if _, taken := n.folded[fold(name)]; taken {
		index = ambiguous
	}
	n.folded[fold(name)] = index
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
