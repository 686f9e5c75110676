//go:build !windows

package vfs

import "golang.org/x/sys/unix"

var fullErrors = []error{unix.ENOSPC, unix.EDQUOT}

// Space returns how many bytes of the disk under a folder an ordinary user may still use, and the disk's size.
func Space(dir string) (free, total uint64, err error) {
	var s unix.Statfs_t
	err = unix.Statfs(dir, &s)
	return s.Bavail * uint64(s.Bsize), s.Blocks * uint64(s.Bsize), err
}
