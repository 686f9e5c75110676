package vfs

import (
	"os"

	"golang.org/x/sys/unix"
)

// Evict implements Evicter.
func (OS) Evict(name string) {
	if f, err := os.Open(name); err == nil {
		_ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) // it is only advice
		_ = f.Close()
	}
}

// EvictRange drops the whole pages in a range of a file from the system's cache, so that they are next read from the disk.
func EvictRange(f File, offset, size int64) {
	file, onDisk := f.(*os.File)
	page := int64(os.Getpagesize())
	size -= (offset + size) % page // a page that is partly filled may be about to be written
	if onDisk && size > 0 {
		_ = unix.Fadvise(int(file.Fd()), offset, size, unix.FADV_DONTNEED) // it is only advice
	}
}
