package journal_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
)

type cached struct {
	vfs.FS
	evicted []string
}

func (c *cached) Evict(name string) { c.evicted = append(c.evicted, name) }

func TestOnlyHistoryLeavesTheCacheAndOnlyOnce(t *testing.T) {
	disk, options := newJournal(t, 1)
	cache := &cached{FS: disk}
	options.FS, options.Retention = cache, journal.Retention{Age: time.Hour, Bytes: 1 << 30}
	must(t, run(t, options, 31))
	segments := names(disk, ".log")
	if history := segments[:len(segments)-1]; len(history) < 3 || !slices.Equal(cache.evicted, history) {
		t.Errorf("evicted %v of %v", cache.evicted, segments)
	}
}
