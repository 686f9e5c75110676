//go:build !linux

package pgtest

import (
	"os/exec"

	"github.com/tandem-platform/tandem/internal/launch"
)

func confine(*exec.Cmd) {}

// killChildren leaves them to end when they find their parent gone.
func killChildren(*launch.Process) {}
