//go:build unix

package fabrics

import (
	"syscall"

	"github.com/tandem-platform/tandem/internal/launch"
)

func freeze(r *rig, n *launch.Node) (thaw func()) {
	r.must(n.Signal(syscall.SIGSTOP))
	return func() { r.must(n.Signal(syscall.SIGCONT)) }
}
