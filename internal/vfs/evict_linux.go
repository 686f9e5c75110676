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
