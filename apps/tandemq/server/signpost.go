package server

import (
	"net"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport/secure"
)

//go:generate go tool tandem gen

// signpost tells a backup's proxies where the primary's are. The primary puts that in the ledger.
type signpost struct {
	self uuid.UUID

	mutex    sync.Mutex
	ports    []*port
	peerHost string
	backup   bool
	theirs   map[string]string // addresses, by protocol
}

// handlers is called for each state that the node builds.
func (s *signpost) handlers() app.Handlers {
	s.update(func() { s.theirs = map[string]string{} })
	return s
}

func (s *signpost) direct(ports []*port, nodes string) {
	_, peer, _ := strings.Cut(nodes, ",")
	s.update(func() {
		s.ports = ports
		s.peerHost, _, _ = net.SplitHostPort(peer) // a node alone is never a backup
	})
}

func (s *signpost) announce(term app.Term) error {
	return term.Transact(func(tx *app.Tx) error {
		announced := ledger.State(tx).Ports()
		announced.Clear()
		for _, p := range s.ports {
			row, _ := announced.GetOrAdd(p.name)
			row.SetAddress(p.proxy.Address())
			row.SetOwner(s.self)
		}
		return nil
	})
}

func (s *signpost) update(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	for _, p := range s.ports {
		p.proxy.PassTo(s.route(s.theirs[p.name]))
	}
}

// route reads an address as the peer means it.
func (s *signpost) route(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !s.backup {
		return ""
	} else if ip := net.ParseIP(host); ip.IsUnspecified() || ip.IsLoopback() && !secure.IsLoopback(net.JoinHostPort(s.peerHost, port)) {
		host = s.peerHost
	}
	return net.JoinHostPort(host, port)
}

// OnRole starts and stops the passing on of connections.
//
//tandem:role
func (s *signpost) OnRole(role app.Role) {
	s.update(func() { s.backup = role == app.Backup })
}

// OnPort notes where the primary listens.
//
//tandem:derive
func (s *signpost) OnPort(p ledger.PortView, deleted bool) {
	s.update(func() {
		if delete(s.theirs, p.Protocol()); !deleted && p.Owner() != s.self {
			s.theirs[p.Protocol()] = p.Address()
		}
	})
}
