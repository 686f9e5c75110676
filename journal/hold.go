package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/vfs"
)

// DefaultHoldBytes is the limit that readers give a Hold unless told another.
const DefaultHoldBytes = 4 << 30

const (
	holdVersion = 1
	holdsFolder = "holds"
	holdSuffix  = ".json"
)

// Lower case only, because some file systems ignore it.
var holdName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,63}$`)

// Hold is a named reader's claim on history, whatever the Retention: the records
// after its position, and the latest snapshot from which that can be reached.
//
// It lapses when those take more than Bytes, so a reader that never returns
// cannot fill the disk. Nor does it outlast the node's taking its peer's history.
// Either way the reader finds out from ErrGone, or from a View that starts later.
type Hold struct {
	Name  string
	After Position
	Bytes int64
}

type storedHold struct {
	Version int    `json:"version"`
	Epoch   uint64 `json:"epoch"`
	Record  uint64 `json:"record"`
	Bytes   int64  `json:"limit_bytes"`
}

// CheckHoldName returns an error unless a Hold can have the name.
func CheckHoldName(name string) error {
	if !holdName.MatchString(name) {
		return fmt.Errorf("%.80q cannot name a reader: use up to 64 of a-z, 0-9, _, . and -, starting with a letter or digit", name)
	}
	return nil
}

func holdPath(dir, name string) string { return filepath.Join(dir, holdsFolder, name+holdSuffix) }

// Place makes or moves the hold on the journal in dir, from any process. It
// fsyncs, and a hold that lags only keeps more, so once in a few seconds is enough.
func (h Hold) Place(files vfs.FS, dir string) error {
	if err := CheckHoldName(h.Name); err != nil {
		return err
	}
	// A folder that has been wiped must stay empty.
	if _, err := files.List(dir); err != nil {
		return err
	}
	text, err := json.Marshal(storedHold{holdVersion, h.After.Epoch, h.After.Seq, h.Bytes})
	if err != nil {
		return err
	}
	if err := files.MakeDir(filepath.Join(dir, holdsFolder)); err != nil {
		return err
	}
	return vfs.WriteFile(files, holdPath(dir, h.Name), append(text, '\n'))
}

// ReleaseHold removes a hold, if there is one of that name.
func ReleaseHold(files vfs.FS, dir, name string) error {
	if err := CheckHoldName(name); err != nil {
		return err
	}
	return files.Remove(holdPath(dir, name))
}

// Holds returns the holds on the journal in dir, by name. With an error, it
// still returns all that it could read.
func Holds(files vfs.FS, dir string) (holds []Hold, err error) {
	entries, err := files.List(filepath.Join(dir, holdsFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name, isHold := strings.CutSuffix(entry, holdSuffix)
		if !isHold {
			continue
		}
		if hold, unread := readHold(files, dir, name); unread == nil {
			holds = append(holds, hold)
		} else if !errors.Is(unread, fs.ErrNotExist) {
			err = errors.Join(err, unread)
		}
	}
	return holds, err
}

func readHold(files vfs.FS, dir, name string) (Hold, error) {
	path := holdPath(dir, name)
	text, err := vfs.ReadFile(files, path)
	if err != nil {
		return Hold{}, err
	}
	var stored storedHold
	if err := json.Unmarshal(text, &stored); err != nil {
		return Hold{}, &Damage{File: path, Cause: err}
	} else if stored.Version != holdVersion {
		return Hold{}, fmt.Errorf("%s: %w %d: this program reads version %d", path, ErrVersion, stored.Version, holdVersion)
	}
	return Hold{name, Position{stored.Epoch, stored.Record}, stored.Bytes}, nil
}

// needs returns the era that the hold keeps, if it keeps any, of those before the latest snapshot.
func (h Hold) needs(eras []era, latest uint64) (era, bool) {
	if h.After.Seq >= latest {
		return era{}, false
	}
	var recordBytes int64
	for _, e := range slices.Backward(eras) {
		if recordBytes += e.recordBytes; e.snapshot <= h.After.Seq {
			return e, recordBytes+e.snapshotBytes <= h.Bytes
		}
	}
	return era{}, false
}
