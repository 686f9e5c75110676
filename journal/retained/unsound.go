package retained

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/model/wire"
)

const (
	unsoundFile               = "unsound"
	unsoundVersion            = 1
	kindUnsound    block.Kind = 1
)

// Flaw says why a segment's file cannot be trusted.
type Flaw uint8

// The flaws.
const (
	Damaged  Flaw = iota // it was once sound
	Uncopied             // a state transfer has yet to fill it, and it may hold another history's bytes
)

// Unsound is the segments whose files must be checked or repaired before they count. It
// is stored beside them, because a file that is being filled has its size before its bytes.
type Unsound map[ID]Flaw

func (u Unsound) encode() []byte {
	body := wire.AppendUint(nil, unsoundVersion)
	for _, id := range slices.SortedFunc(maps.Keys(u), ID.Compare) {
		body = wire.AppendUint(id.AppendTo(body), uint64(u[id]))
	}
	return block.Append(nil, kindUnsound, body)
}

func parseUnsound(content []byte) (Unsound, error) {
	b, err := block.Parse(content, len(content))
	if err != nil {
		return nil, err
	}
	var r wire.Reader
	r.Reset(b.Body())
	version := r.Uint(64)
	if version != unsoundVersion || b.Kind() != kindUnsound {
		return nil, fmt.Errorf("it has version %d, and this program reads version %d", version, unsoundVersion)
	}
	u := Unsound{}
	for r.More() {
		id := ReadID(&r)
		u[id] = min(Flaw(r.Uint(8)), Uncopied)
	}
	return u, r.Finish()
}

// ErrUnsoundDamaged is wrapped by the error for a list of unsound segments that is itself damaged.
var ErrUnsoundDamaged = errors.New("the list of unsound segments is damaged")

// ReadUnsound returns what WriteUnsound last stored.
func (s *Store) ReadUnsound() (Unsound, error) {
	path := filepath.Join(s.options.Home, unsoundFile)
	file, err := s.options.Reader.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var u Unsound
	content, err := io.ReadAll(vfs.Stream(file, 0))
	if err == nil {
		u, err = parseUnsound(content)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", path, ErrUnsoundDamaged, err)
	}
	return u, nil
}

// WriteUnsound durably replaces the list. It first syncs the segments, so that those which it leaves out are whole on disk.
func (s *Store) WriteUnsound(u Unsound) error {
	if err := s.Sync(); err != nil {
		return err
	}
	files := s.options.FS
	if err := files.MakeDir(s.options.Home); err != nil {
		return err
	}
	path := filepath.Join(s.options.Home, unsoundFile)
	if len(u) > 0 {
		return vfs.WriteFile(files, path, u.encode())
	}
	if err := files.Remove(path); err != nil {
		return err
	}
	return files.SyncDir(s.options.Home)
}
