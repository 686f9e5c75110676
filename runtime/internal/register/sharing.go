package register

import "errors"

// errBusy is wrapped by the error for a file that another process has open, on a system where that matters.
var errBusy = errors.New("another process is using the file")

// sharing is the calls in which systems differ when two processes use one file. Each may fail with errBusy.
type sharing struct {
	read func(path string) ([]byte, error)
	// withdraw deletes a file, unless it has been renamed. Of a withdraw and a rename of one file, one fails.
	withdraw func(path string) error
	rename   func(from, to string) error

	// renameHidesTarget is set if a file can be missing for a moment while a rename replaces it.
	renameHidesTarget bool
}
