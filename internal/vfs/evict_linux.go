package vfs

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// Evict drops a file from the system's cache, but for so many bytes at its end.
func Evict(f File, keep int64) { evict(f, 0, math.MaxInt64, keep) }

// EvictRange drops the whole pages in a range of a file from the system's cache, so that they are next read from the disk.
func EvictRange(f File, offset, size int64) { evict(f, offset, offset+size, 0) }

func evict(f File, start, end, keep int64) {
	file, onDisk := f.(*os.File)
	if !onDisk {
		return
	}
	info, err := file.Stat()
	if err != nil {
		return
	}
	end = min(end, info.Size()-keep)
	end -= end % int64(os.Getpagesize()) // the next append to a page that is partly filled would have to read it
	if end > start {
		_ = unix.Fadvise(int(file.Fd()), start, end-start, unix.FADV_DONTNEED) // it is only advice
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
