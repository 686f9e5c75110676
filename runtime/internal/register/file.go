package register

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/vfs"
)

const (
	swapTimeout  = time.Second
	readTimeout  = 250 * time.Millisecond
	firstRetry   = 500 * time.Microsecond
	longestRetry = 20 * time.Millisecond

	// Where a rename can hide the register, it counts as missing only after so many looks.
	looksForMissing = 5

	proposalsSuffix = ".proposals"
	probeSuffix     = ".probe"
)

var errOvertaken = errors.New("another swap has got in the way")

// File is a register in a folder, shared by processes on one host.
type File struct {
	path    string
	sharing sharing
	durable Value // the last value known to be on disk
}

// NewFile returns the register called name in dir.
func NewFile(dir, name string) *File {
	return &File{path: filepath.Join(dir, name+".json"), sharing: systemSharing()}
}

// Read implements Register.
func (f *File) Read() (Value, error) {
	text, err := f.readText()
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

// readText waits out a rename that the peer has under way.
func (f *File) readText() ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	backoff := pace.Backoff{First: firstRetry, Longest: longestRetry}
	for looks := 1; ; looks++ {
		text, err := f.sharing.read(f.path)
		mayBeHidden := f.sharing.renameHidesTarget && errors.Is(err, fs.ErrNotExist) && looks < looksForMissing
		if !mayBeHidden && !errors.Is(err, errBusy) || pace.Sleep(ctx, backoff.Next()) != nil {
			return text, err
		}
	}
}

func readFile(path string) ([]byte, error) { return vfs.ReadStart(path, maxValueBytes) }

// Swap implements Register. It takes no lock, so a node that is paused while it swaps holds nobody up.
func (f *File) Swap(old, next Value) (Value, error) {
	ctx, cancel := context.WithTimeout(context.Background(), swapTimeout)
	defer cancel()
	backoff := pace.Backoff{First: firstRetry, Longest: longestRetry}
	for {
		value, err := f.trySwap(old, next)
		if !isRace(err) || pace.Sleep(ctx, backoff.Next()) != nil {
			return value, err
		}
	}
}

func isRace(err error) bool { return errors.Is(err, errOvertaken) || errors.Is(err, errBusy) }

// trySwap writes its value to a proposal file, deletes every other proposal, compares, and renames its own over the register.
// Of two swaps that overlap, the later to write sees the other's proposal unless that has been renamed. So either
// the other's rename fails, or this one's comparison does.
func (f *File) trySwap(old, next Value) (Value, error) {
	current, err := f.Read()
	if err != nil || Swapped(current, old, next) == current {
		return current, err
	}
	own, err := f.propose(next)
	if err != nil {
		return Value{}, err
	}
	defer cleanUp(own)
	if err := f.withdrawAllBut(own); err != nil {
		return Value{}, err
	}
	current, err = f.Read()
	if err != nil || Swapped(current, old, next) == current {
		return current, err
	}
	if err := f.publish(own, f.path); err != nil {
		return Value{}, err
	}
	f.durable = next
	return next, nil
}

// Probe implements Prober. It takes a swap's steps, but renames its proposal to a file beside the register.
func (f *File) Probe() error {
	own, err := f.propose(f.durable)
	if err != nil {
		return err
	}
	defer cleanUp(own)
	defer cleanUp(f.path + probeSuffix)
	err = f.publish(own, f.path+probeSuffix)
	if isRace(err) {
		return nil
	}
	return err
}

// propose writes a value to a new proposal file, and returns its path.
func (f *File) propose(value Value) (string, error) {
	proposals := f.path + proposalsSuffix
	if err := (vfs.OS{}).MakeDir(proposals); err != nil {
		return "", err
	}
	own := filepath.Join(proposals, rand.Text())
	if err := writeSynced(own, encode(value)); err != nil {
		cleanUp(own)
		return "", err
	}
	return own, nil
}

func (f *File) withdrawAllBut(own string) error {
	proposals := filepath.Dir(own)
	names, err := vfs.OS{}.List(proposals)
	if err != nil {
		return err
	}
	for _, name := range names {
		if name == filepath.Base(own) {
			continue
		}
		err := f.sharing.withdraw(filepath.Join(proposals, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// publish renames a proposal durably, unless another swap has withdrawn it.
func (f *File) publish(proposal, path string) error {
	err := f.sharing.rename(proposal, path)
	if errors.Is(err, fs.ErrNotExist) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	return vfs.OS{}.SyncDir(filepath.Dir(path))
}

// cleanUp deletes a proposal or a probe's file, if it is still there. A later swap or probe removes any that is left.
func cleanUp(path string) { _ = os.Remove(path) }

func writeSynced(path string, content []byte) error {
	file, err := vfs.OS{}.Create(path)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(content, 0)
	return errors.Join(err, file.Sync(), file.Close())
}
