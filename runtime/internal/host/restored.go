package host

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
)

const lookupTimeout = 2 * time.Second

// RestoredCluster returns the cluster that a restore made of this folder, or "" if none did.
func (h *Host) RestoredCluster() string { return h.config.Founding.Restored.Cluster }

// readRestore passes on what a restore left for the node. The folder must be locked.
func (h *Host) readRestore() error {
	h.config.Founding.OwnAddress = h.findOwnAddress()
	err := restored.CheckFolder(h.config.Dir)
	if err != nil {
		return err
	}
	note, err := restored.ReadNote(h.config.FS, h.config.Dir)
	if err != nil || note.Cluster == "" {
		return err
	}
	folder, _ := datadir.ReadFolder(h.config.FS, h.config.Dir) // node.Open reports any fault
	if folder.Cluster != note.Cluster {
		return nil // the note has outlived its data
	}
	h.config.Founding.Restored = note
	return nil
}

// findOwnAddress returns the node's address in --shards, or "". A node that no
// restore has touched needs it too, since its peer's data may come from one.
func (h *Host) findOwnAddress() string {
	founding := h.config.Founding
	if founding.Index >= len(founding.Layout) {
		return ""
	}
	for _, address := range founding.Layout[founding.Index] {
		if h.listensAt(address) {
			return address
		}
	}
	return ""
}

// listensAt reports whether an address is that of the node's listener.
func (h *Host) listensAt(address string) bool {
	own, err := netip.ParseAddrPort(h.config.Listener.Addr().String())
	if err != nil {
		return false
	}
	host, port, _ := net.SplitHostPort(address)
	_, ownPort, _ := net.SplitHostPort(own.String())
	if port != ownPort {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookupTimeout)
	defer cancel()
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // a name that has no address leads nowhere
	return slices.ContainsFunc(found, func(ip netip.Addr) bool {
		return ip.Unmap() == own.Addr().Unmap() || own.Addr().IsUnspecified() && isLocal(ip.Unmap())
	})
}

func isLocal(ip netip.Addr) bool {
	interfaces, _ := net.InterfaceAddrs() // without them, only loopback is known to be local
	return ip.IsLoopback() || slices.ContainsFunc(interfaces, func(address net.Addr) bool {
		prefix, err := netip.ParsePrefix(address.String())
		return err == nil && prefix.Addr() == ip
	})
}
