package main

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
)

func TestARestoredNodeReportsTheHashOfItsBackup(t *testing.T) {
	program, dir := launchtest.Build(t, "../../examples/counter/node"), t.TempDir()
	var load sync.WaitGroup
	defer load.Wait()
	group, ctx := launchtest.NewGroup(t)
	old, err := group.StartAlone(ctx, "old", dir, program)
	must(t, err)
	var acked atomic.Int64
	loading, stopLoad := context.WithCancel(ctx)
	defer stopLoad()
	load.Go(func() { _ = addFor(loading, old.Address, &acked) }) // if it fails, the waits below do
	awaitLoad := func() {
		goal := acked.Load() + 50
		must(t, old.Await(ctx, func(admin.Status) bool { return acked.Load() >= goal }))
	}
	awaitLoad()
	original := snapshotOf(ctx, t, old)
	awaitLoad()
	file := filepath.Join(dir, "backup")
	taken := summaryOf(ctx, t, "backup", old.Dir, file)
	stopLoad()

	for record, hash := range map[uint64]uint64{original.HashRecord: original.Hash, taken.Record: taken.Hash} {
		name := fmt.Sprint("at", record)
		summaryOf(ctx, t, "restore", file, filepath.Join(dir, name+"-a"), "--at", fmt.Sprint(record))
		restored, err := group.StartAlone(ctx, name, dir, program)
		must(t, err)
		if status, err := restored.Admin.Status(ctx); err != nil || status.HashRecord != record || status.Hash != hash {
			t.Errorf("record %d had hash %d; the restored node has %d at %d, error %v", record, hash, status.Hash, status.HashRecord, err)
		}
	}
}
