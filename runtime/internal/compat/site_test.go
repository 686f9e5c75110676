package compat

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tandem-platform/tandem/runtime/admin"
)

// makeStandby has a node follow a copy of the pair, as its standby site.
func makeStandby(t *testing.T, dir string) {
	w, copied := newWorld(t), t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(filepath.Join(dir, "pair"))))
	addresses := w.addresses(3)
	pair := []node{
		w.start(filepath.Join(copied, "a"), addresses[0], "--peer", addresses[1], "--other-site", addresses[2]),
		w.start(filepath.Join(copied, "b"), addresses[1], "--peer", addresses[0], "--other-site", addresses[2]),
	}
	primary := pair[0]
	if primary.await(func(s admin.Status) bool { return s.Paired }).Role != admin.Primary {
		primary = pair[1]
	}
	tap := newTap(t, primary.listen)
	standby := w.start(filepath.Join(dir, "standby", "a"), addresses[2], "--other-site", tap.address(), "--standby")
	standby.await(func(s admin.Status) bool { return s.Role == admin.Standby && s.Entities > 1 })
	primary.await(func(s admin.Status) bool { return s.Site.Linked && s.Site.Lag.Records == 0 })
	const kindPulse = 53
	tap.await(w.ctx, kindPulse)
	must(t, standby.Stop())
	tap.saveAll(filepath.Join(dir, "frames", "site.txt"))
}

func TestAnOldStandbyCanBePromoted(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		w, data := newWorld(t), filepath.Join(dir, "standby", "a")
		checkState(t, data)
		addresses := w.addresses(2)
		n := w.start(data, addresses[0], "--other-site", addresses[1])
		n.await(func(s admin.Status) bool { return s.Role == admin.Standby })
		_, err := n.admin.PromoteSite(w.ctx)
		must(t, err)
		checkService(t, w, n.listen)
	})
}
