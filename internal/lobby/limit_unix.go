//go:build unix

package lobby

import (
	"math"
	"syscall"
)

// openFileLimit asks each time, since an operator can raise the limit of a running process.
func openFileLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}
