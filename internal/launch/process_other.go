//go:build !linux

package launch

import (
	"os/exec"
	"time"
)

func bindToParent(*exec.Cmd) {}

// Usage returns the most memory that the process has held, and the processor
// time that it has used. They are zero where the system does not tell.
func (p *Process) Usage() (peakBytes int64, cpu time.Duration) { return 0, 0 }

// Resident returns the memory that a process holds now, or zero where the system does not tell.
func Resident(pid int) (bytes int64) { return 0 }
