package backup

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// newUnnamedDraft makes a file that the kernel frees if the process is killed. Not every file system can.
func newUnnamedDraft(dir string) (draft, error) {
	f, err := os.OpenFile(dir, unix.O_TMPFILE|os.O_WRONLY, 0o600)
	if err != nil {
		return draft{}, err
	}
	// Linking the descriptor itself needs a privilege, and linking its name in /proc does not.
	self := fmt.Sprint("/proc/self/fd/", f.Fd())
	_, err = os.Stat(self)
	if err != nil {
		f.Close()
		return draft{}, err
	}
	publish := func(name string) error {
		err := unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", name, err)
		}
		return nil
	}
	return draft{File: f, publish: publish, discard: func() { f.Close() }}, nil
}
