package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/model/wire"
)

const (
	magic           = "tandem"
	snapshotVersion = 2 // version 1 has no waiting callers, effects, or messages from the app to itself
	segmentVersion  = 2 // version 1 has no sync points

	segmentSuffix    = ".log"
	snapshotSuffix   = ".snap"
	unfinishedSuffix = ".part"
	generationSuffix = ".gen"
)

// ErrVersion is wrapped by the error for a file of a later format.
var ErrVersion = errors.New("unknown format version")

// Damage is the error for stored data that was once whole and is no longer.
type Damage struct {
	File   string
	Offset int64
	Cause  error

	// Salvageable says that Replay.Salvage would open what comes before.
	Salvageable bool
}

func (d *Damage) Error() string {
	return fmt.Sprintf("%s is damaged at offset %d: %v", d.File, d.Offset, d.Cause)
}

func (d *Damage) Unwrap() error { return d.Cause }

// folder is a folder of files that are named by number.
type folder struct {
	fs   vfs.FS
	path string
}

func (f folder) name(number uint64, suffix string) string {
	return filepath.Join(f.path, fmt.Sprintf("%020d%s", number, suffix))
}

func (f folder) generation(number uint64) folder {
	return folder{f.fs, f.name(number, generationSuffix)}
}

// numbers lists the files that have a suffix, in rising order.
func (f folder) numbers(suffix string) ([]uint64, error) {
	names, err := f.fs.List(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var numbers []uint64
	for _, name := range names {
		digits, ok := strings.CutSuffix(name, suffix)
		if number, err := strconv.ParseUint(digits, 10, 64); ok && err == nil && len(digits) == 20 {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// remove removes the files that have a suffix and are unwanted. One that will
// not go does not keep the rest.
func (f folder) remove(suffix string, unwanted func(number uint64) bool) error {
	numbers, err := f.numbers(suffix)
	for _, number := range numbers {
		if unwanted(number) {
			err = cmp.Or(err, f.fs.Remove(f.name(number, suffix)))
		}
	}
	return err
}

// header returns the first block of a file whose content follows position.
func header(version uint64, position Position) []byte {
	body := wire.AppendUint(wire.AppendString(nil, magic), version)
	return block.Append(nil, kindHeader, position.AppendTo(body))
}

// parseHeader accepts any version up to latest.
func parseHeader(b block.Block, latest uint64) (Position, error) {
	r := wire.NewReader(b.Body())
	if b.Kind() != kindHeader || r.Text() != magic {
		return Position{}, errors.New("the file has no header")
	}
	if version := r.Uint(64); version == 0 || version > latest {
		return Position{}, fmt.Errorf("%w %d: this program reads up to version %d", ErrVersion, version, latest)
	}
	return ReadPosition(r), r.Finish()
}
