package register

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// Go opens files without FILE_SHARE_DELETE. So a rename fails while the peer reads the register, and a read
// fails while the peer's rename has it open. A virus scanner does the same to either.
func systemSharing() sharing {
	return sharing{
		read: func(path string) ([]byte, error) {
			text, err := readFile(path)
			return text, markBusy(err)
		},
		withdraw:          func(path string) error { return markBusy(deleteExclusively(path)) },
		rename:            func(from, to string) error { return markBusy(os.Rename(from, to)) },
		renameHidesTarget: true,
	}
}

// markBusy knows the errors that the go command retries too, in its package robustio.
func markBusy(err error) error {
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return fmt.Errorf("%w, or access to it is denied: %w", errBusy, err)
	}
	return err
}

// deleteExclusively replaces os.Remove. Windows deletes and renames through handles, which follow a file to its
// new name, so os.Remove could open a proposal and then delete the register. A handle that shares nothing excludes a rename.
func deleteExclusively(path string) error {
	const shareNothing = 0
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	handle, err := windows.CreateFile(name, windows.DELETE, shareNothing, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if err != nil {
		return &fs.PathError{Op: "remove", Path: path, Err: err}
	}
	return windows.CloseHandle(handle)
}
