// Package diskguard keeps producers from filling a disk. A node that cannot write its
// journal stops serving, so consumers could then never make room.
package diskguard

import (
	"fmt"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const (
	lookEvery = 50 * time.Millisecond
	maxShare  = 4 // on a small disk, the reserve is a quarter at most
)

// Guard watches some folders' disks.
type Guard struct {
	dirs    []string
	reserve uint64

	mutex    sync.Mutex
	lookedAt time.Time
	verdict  error
}

// NewGuard returns one that keeps so many bytes free.
func NewGuard(reserve uint64, dirs ...string) *Guard { return &Guard{dirs: dirs, reserve: reserve} }

// Check returns an error if a disk is down to its reserve. One that cannot be asked is left to speak for itself.
func (g *Guard) Check() error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if time.Since(g.lookedAt) < lookEvery {
		return g.verdict
	}
	g.lookedAt, g.verdict = time.Now(), nil
	for _, dir := range g.dirs {
		if free, total, err := vfs.Space(dir); err == nil && free < min(g.reserve, total/maxShare) {
			g.verdict = fmt.Errorf("the server's disk has only %d MiB free, and takes no message until some are consumed, purged or past their retention", free>>20)
		}
	}
	return g.verdict
}
