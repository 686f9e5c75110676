//go:build !linux

package pgtest

import (
	"os"
	"os/exec"
)

func confine(*exec.Cmd) error { return nil }

// killChildren leaves them to end when they find their parent gone.
func killChildren(*os.Process) {}
