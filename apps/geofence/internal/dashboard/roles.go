package dashboard

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	statusTimeout = 1500 * time.Millisecond

	down admin.Role = "down"
)

// roleScan is every node's role, as it was at askedAt or a little later.
type roleScan struct {
	askedAt time.Time
	pairs   []pairStatus
}

type pairStatus struct {
	Name  string       `json:"name"`
	Nodes []nodeStatus `json:"nodes"`
}

type nodeStatus struct {
	Address string     `json:"address"`
	Role    admin.Role `json:"role"`
	Detail  string     `json:"detail,omitempty"`
}

func (l *live) loadRoles(ctx context.Context, _ *roleScan) (*roleScan, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var asking sync.WaitGroup
	scan := &roleScan{askedAt: time.Now(), pairs: make([]pairStatus, len(l.Pairs))}
	for i, pair := range l.Pairs {
		scan.pairs[i] = pairStatus{Name: pair.Name, Nodes: make([]nodeStatus, len(pair.Nodes))}
		for j, node := range pair.Nodes {
			asking.Go(func() { scan.pairs[i].Nodes[j] = roleOf(ctx, node) })
		}
	}
	asking.Wait()
	return scan, nil
}

func roleOf(ctx context.Context, node admin.Node) nodeStatus {
	status, err := node.Status(ctx)
	if err != nil {
		return nodeStatus{Address: node.Address, Role: down, Detail: err.Error()}
	}
	return nodeStatus{Address: node.Address, Role: status.Role, Detail: status.WaitsFor}
}

// isWholeSince reports whether a pair was seen with a primary and a backup after some time.
func (s *roleScan) isWholeSince(name string, since time.Time) bool {
	return s.askedAt.After(since) && slices.ContainsFunc(s.pairs, func(pair pairStatus) bool {
		return pair.Name == name && pair.has(admin.Primary) && pair.has(admin.Backup)
	})
}

func (p pairStatus) has(role admin.Role) bool {
	return slices.ContainsFunc(p.Nodes, func(node nodeStatus) bool { return node.Role == role })
}
