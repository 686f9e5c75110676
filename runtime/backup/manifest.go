package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
)

const (
	systemMagic   = "tandem system backup"
	systemVersion = 1

	// MaxParts is the limit on the pairs in one system's backup.
	MaxParts = 1024
)

// partName matches the names that are safe for a folder.
var partName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

// System describes the backup of a whole system.
type System struct {
	Parts []Part `json:"parts"`
	// PauseMicros is the longest that any part can have held its handlers for the cut.
	PauseMicros int64 `json:"pause_us"`
	// Notices say what the backup lacks, such as an app that feeds one of its parts.
	Notices []string `json:"notices,omitempty"`
}

// Part is one pair of a system: an app, or one of an app's shards.
type Part struct {
	Name    string `json:"name"` // the app's --pair name; for one of several shards, also a dot and its number
	Model   string `json:"model"`
	Shard   int    `json:"shard"`
	Shards  int    `json:"shards"`
	Cluster string `json:"cluster"`       // that was backed up
	Dir     string `json:"dir,omitempty"` // to which it has been restored
	Summary
}

// encodeManifest returns a system's header. It is written before the parts are
// read, so each Summary has only the cut's position.
func encodeManifest(system *System) ([]byte, error) {
	text, err := json.Marshal(system)
	body := wire.AppendString(nil, systemMagic)
	body = wire.AppendUint(body, systemVersion)
	body = wire.AppendBytes(body, text)
	return block.Append(nil, kindHeader, body), err
}

func isManifest(b block.Block) bool {
	r := wire.NewReader(b.Body())
	return b.Kind() == kindHeader && r.Text() == systemMagic
}

func parseManifest(b block.Block) (*System, error) {
	r := wire.NewReader(b.Body())
	r.Skip()
	version := r.Uint(64)
	if version != systemVersion {
		return nil, fmt.Errorf("%w %d: this program reads version %d", journal.ErrVersion, version, systemVersion)
	}
	system := new(System)
	err := errors.Join(json.Unmarshal(r.Raw(), system), r.Finish())
	if err == nil {
		err = system.check()
	}
	if err != nil {
		return nil, fmt.Errorf("its list of parts is damaged: %w", err)
	}
	return system, nil
}

func (s *System) check() error {
	if len(s.Parts) == 0 || len(s.Parts) > MaxParts {
		return fmt.Errorf("a system has from 1 to %d parts, not %d", MaxParts, len(s.Parts))
	}
	for i, part := range s.Parts {
		earlier := s.Parts[:i]
		if !isFreeName(part.Name, earlier) {
			return fmt.Errorf("%.140q cannot name a part", part.Name)
		}
		if part.Cluster == "" || slices.ContainsFunc(earlier, func(other Part) bool { return other.Cluster == part.Cluster }) {
			return fmt.Errorf("%s has no cluster of its own", part.Name)
		}
	}
	return nil
}

// isFreeName reports whether a part can have a folder of that name, even where names ignore case.
func isFreeName(name string, others []Part) bool {
	taken := append([]string{lockName, restored.MarkerFile, "witness"}, ownNames...)
	for _, other := range others {
		taken = append(taken, other.Name)
	}
	return partName.MatchString(name) && !slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) })
}
