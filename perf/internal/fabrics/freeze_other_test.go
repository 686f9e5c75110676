//go:build !unix

package fabrics

import "github.com/tandem-platform/tandem/internal/launch"

// freeze can only kill here.
func freeze(r *rig, n *launch.Node) (thaw func()) {
	n.Kill()
	return func() { r.must(n.Start()) }
}
