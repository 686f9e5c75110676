package vfs

import (
	"os"

	"golang.org/x/sys/unix"
)

// Evict drops a file from the system's cache, but for so many bytes at its end.
func Evict(f File, keep int64) {
	if file, onDisk := f.(*os.File); onDisk {
		if info, err := file.Stat(); err == nil {
			EvictRange(f, 0, info.Size()-keep)
		}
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

// StartWriteback has the system start to write a file's new pages to the disk, without waiting for that. It makes nothing durable.
func StartWriteback(f File) {
	file, onDisk := f.(*os.File)
	if !onDisk {
		return
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return
	}
	// It is only advice. A write that fails is reported by the next fsync.
	_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
}
