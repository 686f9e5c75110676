package vfs

import (
	"errors"
	"slices"
)

// IsFull reports whether an error says that a disk, or its user's quota, has no room.
func IsFull(err error) bool {
	return slices.ContainsFunc(fullErrors, func(full error) bool { return errors.Is(err, full) })
}
