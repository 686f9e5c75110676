package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const version = 1

const (
	lockName     = "lock"
	headerName   = "spool.json"
	progressName = "progress"
	logName      = "log"

	indexDigits = 20 // in a segment's name, as tidwall/wal has it
)

// Owner is the sender whose messages a spool holds.
type Owner struct {
	Name    string `json:"name"`
	Model   string `json:"model"`
	Channel string `json:"channel"`
}

func (o Owner) String() string {
	return fmt.Sprintf("sender %q on channel %q of model %q", o.Name, o.Channel, o.Model)
}

type header struct {
	Version int `json:"version"`
	Owner
}

// folder is the path of a spool.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) segmentPath(index uint64) string {
	return filepath.Join(string(f), logName, fmt.Sprintf("%0*d", indexDigits, index))
}

// claim checks that the spool is an owner's, and makes it if there is none.
func (f folder) claim(owner Owner) error {
	path := f.path(headerName)
	text, err := vfs.ReadFile(vfs.OS{}, path)
	if errors.Is(err, fs.ErrNotExist) {
		return f.create(owner)
	}
	if err != nil {
		return err
	}
	var found header
	err = json.Unmarshal(text, &found)
	switch {
	case err != nil:
		return fmt.Errorf("%s is damaged: %w", path, err)
	case found.Version != version:
		return fmt.Errorf("%s has version %d, and this program reads version %d", path, found.Version, version)
	case found.Owner != owner:
		return fmt.Errorf("%s is for %v, not %v; each sender needs its own folder", path, found.Owner, owner)
	}
	return nil
}

// create writes the header last, so that it can start again after a crash.
func (f folder) create(owner Owner) error {
	err := f.checkUnused()
	if err != nil {
		return err
	}
	err = f.createSegment(1)
	if err != nil {
		return err
	}
	err = vfs.WriteFile(vfs.OS{}, f.path(progressName), progress{firstIndex: 1, firstSeq: 1}.encode())
	if err != nil {
		return err
	}
	text, err := json.Marshal(header{version, owner})
	if err != nil {
		return err
	}
	return vfs.WriteFile(vfs.OS{}, f.path(headerName), append(text, '\n'))
}

// checkUnused allows only what an interrupted create leaves, and makes the log's folder.
func (f folder) checkUnused() error {
	names, err := vfs.OS{}.List(string(f))
	if err != nil {
		return err
	}
	allowed := []string{lockName, headerName, progressName, logName, "lost+found"}
	for _, name := range names {
		if !slices.Contains(allowed, strings.TrimSuffix(name, ".tmp")) && !strings.HasPrefix(name, ".") {
			return fmt.Errorf("%s is not a spool, and has %q in it; give an empty folder", f, name)
		}
	}
	err = vfs.OS{}.MakeDir(f.path(logName))
	if err != nil {
		return err
	}
	segments, err := f.listSegments()
	if err != nil {
		return err
	}
	for _, s := range segments {
		if s.index > 1 || s.bytes > 0 {
			return fmt.Errorf("%s is missing, and the spool has been used", f.path(headerName))
		}
	}
	return nil
}

// listSegments returns the segments in order, with their indexes and sizes.
func (f folder) listSegments() ([]segment, error) {
	files, err := os.ReadDir(f.path(logName))
	if err != nil {
		return nil, err
	}
	var segments []segment
	for _, file := range files {
		name := file.Name()
		if strings.HasPrefix(name, ".") {
			continue
		}
		// The library deletes segments when it finds certain other names.
		index, err := strconv.ParseUint(name, 10, 63)
		if err != nil || index == 0 || len(name) != indexDigits || !file.Type().IsRegular() {
			return nil, fmt.Errorf("%s is not a segment; move it out of the spool", filepath.Join(f.path(logName), name))
		}
		info, err := file.Info()
		if err != nil {
			return nil, err
		}
		segments = append(segments, segment{index: index, bytes: info.Size()})
	}
	return segments, nil
}

// createSegment durably makes an empty segment.
func (f folder) createSegment(index uint64) error {
	file, err := vfs.OS{}.Create(f.segmentPath(index))
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), f.syncLog())
}

// removeSegment removes a segment if it exists.
func (f folder) removeSegment(index uint64) error { return vfs.OS{}.Remove(f.segmentPath(index)) }

func (f folder) syncLog() error { return vfs.OS{}.SyncDir(f.path(logName)) }
