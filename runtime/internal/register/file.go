package register

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/vfs"
)

const (
	swapTimeout  = time.Second
	firstRetry   = 500 * time.Microsecond
	longestRetry = 20 * time.Millisecond

	proposalsSuffix = ".proposals"
)

var errOvertaken = errors.New("another swap has got in the way")

// File is a register in a folder, shared by processes on one host.
type File struct {
	path    string
	durable Value // the last value known to be on disk
}

// NewFile returns the register called name in dir.
func NewFile(dir, name string) *File { return &File{path: filepath.Join(dir, name+".json")} }

// Read implements Register.
func (f *File) Read() (Value, error) {
	text, err := vfs.ReadFile(vfs.OS{}, f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return Value{}, nil
	} else if err != nil {
		return Value{}, err
	}
	value, err := decode(text)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", f.path, err)
	}
	// The writer may not have synced its rename yet, and nobody may act on a
	// value that a power cut could take back.
	if value != f.durable {
		if err := (vfs.OS{}).SyncDir(filepath.Dir(f.path)); err != nil {
			return Value{}, err
		}
		f.durable = value
	}
	return value, nil
}

// Swap implements Register. It takes no lock, so a node that is paused while it swaps holds nobody up.
func (f *File) Swap(old, next Value) (Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), swapTimeout)
	defer cancel()
	backoff := pace.Backoff{First: firstRetry, Longest: longestRetry}
	for {
		value, err := f.trySwap(old, next)
		if !errors.Is(err, errOvertaken) || pace.Sleep(ctx, backoff.Next()) != nil {
			return value, err
		}
	}
}

// trySwap writes its value to a proposal file, deletes every other proposal, compares, and renames its own over the register.
// Of two swaps that overlap, the later to write sees the other's proposal unless that has been renamed. So either
// the other's rename fails, or this one's comparison does.
func (f *File) trySwap(old, next Value) (Value, error) {
	files := vfs.OS{}
	current, err := f.Read()
	if err != nil || Swapped(current, old, next) == current {
		return current, err
	}
	proposals := f.path + proposalsSuffix
	if err := files.MakeDir(proposals); err != nil {
		return Value{}, err
	}
	name := rand.Text()
	own := filepath.Join(proposals, name)
	defer os.Remove(own)
	if err := writeSynced(own, encode(next)); err != nil {
		return Value{}, err
	}
	all, err := files.List(proposals)
	if err != nil {
		return Value{}, err
	}
	for _, other := range slices.DeleteFunc(all, func(other string) bool { return other == name }) {
		if err := files.Remove(filepath.Join(proposals, other)); err != nil {
			return Value{}, fmt.Errorf("%w: %w", errOvertaken, err) // Windows deletes no file that is open
		}
	}
	current, err = f.Read()
	if err != nil || Swapped(current, old, next) == current {
		return current, err
	}
	if err := files.Rename(own, f.path); err != nil {
		return Value{}, fmt.Errorf("%w: %w", errOvertaken, err) // and replaces none, such as one that the peer is reading
	}
	if err := files.SyncDir(filepath.Dir(f.path)); err != nil {
		return Value{}, err
	}
	f.durable = next
	return next, nil
}

func writeSynced(path string, content []byte) error {
	file, err := vfs.OS{}.Create(path)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(content, 0)
	return errors.Join(err, file.Sync(), file.Close())
}
