package launch

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/runtime/admin"
)

// StartAlone starts a node that has no peer, and waits until it leads. It is
// named as the first of a pair would be, and command is given its flags.
func (g *Group) StartAlone(ctx context.Context, name, dir string, command ...string) (*Node, error) {
	addresses, err := g.Addresses(2)
	if err != nil {
		return nil, err
	}
	n := &Node{Name: name + "-a", Dir: filepath.Join(dir, name+"-a"), Address: addresses[0], Admin: admin.Node{Address: addresses[1]}, group: g}
	n.command = slices.Concat(command, []string{"--data", n.Dir, "--listen", n.Address, "--admin", addresses[1]})
	if err := n.Start(); err != nil {
		return nil, err
	}
	return n, n.Await(ctx, func(s admin.Status) bool { return s.Role == admin.Primary })
}
