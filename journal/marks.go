package journal

import (
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/model/wire"
)

// marks say how far the records are known to be fsynced, and to be stable.
// Their file is synced only now and then: if it lags, it only claims less. It is
// overwritten in place, at a fixed size within one sector, so no crash tears it.
type marks struct{ synced, stable uint64 }

func (m marks) encode() []byte {
	return block.Append(nil, kindMarks, appendFixedUint(appendFixedUint(nil, m.synced), m.stable))
}

func (f folder) marksName() string { return filepath.Join(f.path, "marks") }

func readMarks(f folder) (marks, error) {
	content, err := vfs.ReadFile(f.fs, f.marksName())
	if err != nil {
		return marks{}, err
	}
	b, err := block.Parse(content, len(content))
	if err != nil {
		return marks{}, err
	}
	r := wire.NewReader(b.Body())
	return marks{r.Uint(64), r.Uint(64)}, r.Finish()
}

// marksFile is the marks of a journal that is open for writing.
type marksFile struct {
	noted atomic.Uint64 // stable, but perhaps not yet written

	mutex   sync.Mutex
	file    vfs.File
	written marks
}

func (m *marksFile) open(f folder, first marks) error {
	if err := vfs.WriteFile(f.fs, f.marksName(), first.encode()); err != nil {
		return err
	}
	m.written = first
	file, err := f.fs.Open(f.marksName())
	if err == nil {
		m.file = file
	}
	return err
}

func (m *marksFile) raise(to marks) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	to = marks{max(to.synced, m.written.synced), max(to.stable, m.written.stable, m.noted.Load())}
	if to == m.written {
		return nil
	}
	_, err := m.file.WriteAt(to.encode(), 0)
	if err == nil {
		m.written = to
	}
	return err
}

// NoteStable says that the records up to seq, which have been appended, are
// stable. It never blocks. Readers learn of it at the next Sync, Announce or Close.
func (j *Journal) NoteStable(seq uint64) { j.marks.noted.Store(seq) }

// Announce tells readers what has been noted. Each record carries the stable
// mark of its time, so they need this only for the last few. It may be called
// beside any other method, and the journal is none the worse if it fails.
func (j *Journal) Announce() error { return j.marks.raise(marks{}) }

// SyncMarks is Announce, made durable. No sync point follows the last records
// of a quiet journal, so only this shows after a power cut that they were fsynced.
func (j *Journal) SyncMarks() error {
	if err := j.Announce(); err != nil {
		return err
	}
	j.marks.mutex.Lock()
	file := j.marks.file
	j.marks.mutex.Unlock()
	return file.Sync()
}

// RepairMarks writes the marks file again if it is missing or damaged, and then returns what was wrong with it.
// It may be called beside any other method but Close.
func (j *Journal) RepairMarks() (repaired *Damage, err error) {
	m := &j.marks
	m.mutex.Lock()
	defer m.mutex.Unlock()
	found, err := readMarks(j.folder)
	switch {
	case err == nil && found == m.written:
		return nil, nil
	case err == nil:
		err = errors.New("it is not the file that this node has written")
	case cannotOpen(err):
		return nil, err
	}
	damage := &Damage{File: j.folder.marksName(), Cause: err}
	_ = m.file.Close() // Windows cannot replace a file that is open
	if err := m.open(j.folder, m.written); err != nil {
		return nil, j.fail(err)
	}
	return damage, nil
}
