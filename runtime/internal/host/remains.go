package host

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
)

const (
	noteBytes     = int(unsafe.Sizeof(poison.Note{}))
	maxTraceBytes = 64 << 10
)

// remains is the two files through which a process tells the next where it died.
type remains struct {
	poison.Remains
	mapped mmap.MMap // of the Note
	trace  *os.File
}

// openRemains reads what the last process left. If the disk is too full for the files, the
// node runs without them: only finding a poison message depends on them.
func openRemains(dir string, ownsProcess bool, log *slog.Logger) *remains {
	r := &remains{Remains: poison.Remains{Note: new(poison.Note)}}
	err := errors.Join(r.mapNote(datadir.Running(dir)), r.openTrace(datadir.Trace(dir)))
	if err == nil && ownsProcess {
		limitStacks()
		err = debug.SetCrashOutput(r.trace, debug.CrashOptions{})
	}
	if err != nil {
		log.Warn("a handler that ends this process will not be found", "error", err)
	}
	return r
}

// limitStacks makes endless recursion fail in a fraction of the time and memory, unless the program has set its own limit.
func limitStacks() {
	const goDefault, ours = 1_000_000_000, 128 << 20
	if previous := debug.SetMaxStack(ours); previous != goDefault {
		debug.SetMaxStack(previous)
	}
}

func (r *remains) mapNote(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Size() != int64(noteBytes) {
		// Unlike a hole, written bytes have their place on the disk, so a later store cannot fail for want of it.
		_, err = file.WriteAt(make([]byte, noteBytes), 0)
		err = errors.Join(err, file.Truncate(int64(noteBytes)))
	}
	if err != nil {
		return err
	}
	r.mapped, err = mmap.Map(file, mmap.RDWR, 0)
	if err != nil {
		return fmt.Errorf("mapping %s: %w", path, err)
	}
	r.Note = (*poison.Note)(unsafe.Pointer(&r.mapped[0]))
	return nil
}

func (r *remains) openTrace(path string) (err error) {
	r.trace, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(r.trace, maxTraceBytes))
	r.Trace = string(text)
	_, seekErr := r.trace.Seek(0, io.SeekStart)
	return errors.Join(err, seekErr, r.trace.Truncate(0))
}

// convict tells the next process that the handler which is running has not returned.
func (r *remains) convict(stack string) {
	if r.Note.Evidence == poison.Suspected {
		r.Note.Evidence = poison.Stuck
	}
	_, _ = r.trace.WriteString(stack) // it has been logged too
}

func (r *remains) close() (err error) {
	if r.mapped != nil {
		err = r.mapped.Unmap()
	}
	if r.trace != nil {
		err = errors.Join(err, r.trace.Close())
	}
	return err
}
