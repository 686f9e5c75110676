package fabric

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
)

const maxNameBytes = 100

func isForeign(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
}

// checkName allows what is safe in any broker's subjects and ids.
func checkName(name string) error {
	if name == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, isForeign) {
		return fmt.Errorf("the name %.120q is not 1 to %d of a-z, A-Z, 0-9, - and _", name, maxNameBytes)
	}
	return nil
}

// nameOf joins parts into a name that checkName allows.
func nameOf(parts ...string) string {
	name := strings.TrimRight(strings.Join(parts, "-"), "-")
	if checkName(name) != nil {
		return fmt.Sprintf("%016x", xxhash.Sum64String(name))
	}
	return name
}

// shorten keeps a source's name within what an app takes, and distinct.
func shorten(name string) string {
	if len(name) <= maxNameBytes {
		return name
	}
	return fmt.Sprintf("%s~%016x", strings.ToValidUTF8(name[:maxNameBytes-17], ""), xxhash.Sum64String(name))
}
