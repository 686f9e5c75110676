package vfstest

import (
	"io"
	"math/rand/v2"
	"slices"
)

// sectorBytes is the unit in which unsynced writes survive or not. It is far
// smaller than a real sector, so that small tests meet torn writes.
const sectorBytes = 32

type span struct{ from, to int }

type inode struct {
	isDir  bool
	cached []byte // what reads see
	stored []byte // what survives a power cut
	dirty  []span
}

func resize(b []byte, size int) []byte {
	return append(b[:min(len(b), size)], make([]byte, max(0, size-len(b)))...)
}

func (n *inode) store(s span) {
	if to := min(s.to, len(n.cached), len(n.stored)); s.from < to {
		copy(n.stored[s.from:to], n.cached[s.from:to])
	}
}

func (n *inode) writeBack() {
	n.stored = resize(n.stored, len(n.cached))
	for _, s := range n.dirty {
		n.store(s)
	}
}

func (n *inode) losePower(random *rand.Rand) {
	shorter, longer := min(len(n.stored), len(n.cached)), max(len(n.stored), len(n.cached))
	n.stored = resize(n.stored, []int{shorter, longer, shorter + random.IntN(longer-shorter+1)}[random.IntN(3)])
	survival := []float64{0, 0.5, 0.95, 1}[random.IntN(4)]
	for _, s := range n.dirty {
		for from := s.from; from < s.to; from += sectorBytes {
			if random.Float64() < survival {
				n.store(span{from, min(from+sectorBytes, s.to)})
			}
		}
	}
	n.cached, n.dirty = slices.Clone(n.stored), nil
}

type file struct {
	*inode
	disk *Disk
	name string
}

func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	f.disk.noteRead(f.name)
	n := copy(p, f.cached[min(int(offset), len(f.cached)):])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	err := f.disk.fault(Write, f.name)
	overwritesOneSector := offset == 0 && len(p) <= min(sectorBytes, len(f.cached))
	if err != nil && overwritesOneSector {
		return 0, err
	} else if err != nil {
		p = p[:f.disk.random.IntN(len(p)+1)]
	}
	written := span{int(offset), int(offset) + len(p)}
	f.cached = resize(f.cached, max(len(f.cached), written.to))
	f.dirty = append(f.dirty, written)
	return copy(f.cached[offset:], p), err
}

func (f *file) Truncate(size int64) error {
	if err := f.disk.fault(Write, f.name); err != nil {
		return err
	}
	f.cached = resize(f.cached, int(size))
	return nil
}

// Sync fails as Linux does: the pages are marked clean, so they still read
// back, and a second Sync succeeds without storing them.
func (f *file) Sync() error {
	err := f.disk.fault(Sync, f.name)
	if err == nil {
		f.writeBack()
	}
	f.dirty = f.dirty[:0]
	return err
}

func (f *file) Close() error { return nil }
