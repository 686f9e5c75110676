package retained

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const repairMark = "repairing"

// Lost returns those of some segments whose files are missing or short, and what
// is wrong with the first. It reads one byte of each.
func (s *Store) Lost(segments Table) (lost Table, first error) {
	if len(segments) == 0 {
		return nil, nil
	} else if _, err := vfs.ReadFile(s.options.FS, filepath.Join(s.options.Home, repairMark)); !errors.Is(err, fs.ErrNotExist) {
		return segments, cmp.Or(err, fmt.Errorf("the repair of %s from the peer was not finished", s.options.Home))
	}
	lost = Table{}
	var last [1]byte
	for _, id := range slices.SortedFunc(maps.Keys(segments), ID.Compare) {
		if err := s.ReadAt(id, last[:], segments[id].Size-1); err != nil {
			lost[id], first = segments[id], cmp.Or(first, err)
		}
	}
	return lost, first
}

// BeginRepair has every segment count as lost until EndRepair. One that is being
// copied back has its full size before it has all its bytes.
func (s *Store) BeginRepair() error {
	if err := s.options.FS.MakeDir(s.options.Home); err != nil {
		return err
	}
	return vfs.WriteFile(s.options.FS, filepath.Join(s.options.Home, repairMark), nil)
}

// EndRepair says that the segments are whole, and synced.
func (s *Store) EndRepair() error {
	mark := filepath.Join(s.options.Home, repairMark)
	if _, err := vfs.ReadFile(s.options.FS, mark); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(s.options.FS.Remove(mark), s.options.FS.SyncDir(s.options.Home))
}
