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
	if !onDisk {
		return
	}
	info, err := file.Stat()
	if err != nil {
		return
	}
	end := min(offset+size, info.Size())
	end -= end % int64(os.Getpagesize()) // the next append to a page that is partly filled would have to read it
	if end > offset {
		_ = unix.Fadvise(int(file.Fd()), offset, end-offset, unix.FADV_DONTNEED) // it is only advice
	}
}
