package cdc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// PostgreSQL cuts a name at 63 bytes. A table's leaves room for a prefix, and for the names of its indexes.
const (
	maxColumnNameBytes = 63
	maxTableNameBytes  = 42
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	nonWord   = regexp.MustCompile(`[^a-z0-9_]`)

	// Quotes do not free these: PostgreSQL's system columns, and both databases' own tables.
	systemColumns  = []string{"tableoid", "xmin", "xmax", "cmin", "cmax", "ctid"}
	systemPrefixes = []string{"sqlite_", "pg_"}
)

// names gives out names that every database takes, and tells apart.
type names struct {
	maxBytes int
	taken    map[string]bool
}

func newNames(maxBytes int) names { return names{maxBytes, map[string]bool{}} }

// take returns a model's name in snake case. If that is too long or is taken,
// it ends in a hash of the identity, which a later model gives the same thing.
func (n names) take(declared, identity string) string {
	plain := nonWord.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(declared, "${1}_${2}")), "_")
	if slices.Contains(systemColumns, plain) {
		plain += "_"
	} else if slices.ContainsFunc(systemPrefixes, func(prefix string) bool { return strings.HasPrefix(plain, prefix) }) {
		plain = "x" + plain
	}
	name := plain
	for ; len(name) > n.maxBytes || n.taken[name]; identity += "+" {
		suffix := fmt.Sprintf("_%06x", xxhash.Sum64String(identity)>>40)
		name = plain[:min(len(plain), n.maxBytes-len(suffix))] + suffix
	}
	n.taken[name] = true
	return name
}
