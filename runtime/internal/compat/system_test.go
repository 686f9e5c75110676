package compat

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
)

// Sharded apps that send messages to themselves are stored as backups of a system, because
// a restored shard takes a new layout. A shard's own folder would dial the addresses that it had.

func isPrimary(s admin.Status) bool { return s.Role == admin.Primary }

// startShard runs a shard that is a node alone, and waits until it leads.
func (w *world) startShard(dir string, index int, listen, layout string) node {
	n := w.start(dir, listen, fmt.Sprint("--shard=", index), "--shards", layout)
	n.await(isPrimary)
	return n
}

// backUp writes a backup of a system, and stops its shards.
func (w *world) backUp(file string, shards ...node) {
	var pairs [][]admin.Node
	for _, n := range shards {
		pairs = append(pairs, []admin.Node{n.admin})
	}
	_, err := backup.CreateSystem(w.ctx, file, pairs)
	must(w.t, err)
	for _, n := range shards {
		must(w.t, n.Stop())
	}
}

// restore restores the backup of a system, and returns a folder for each of its parts.
func restore(t *testing.T, path string) (dirs []string) {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	target := t.TempDir()
	summary, err := backup.Restore(t.Context(), file, path, target, "")
	must(t, err)
	for _, part := range summary.System.Parts {
		dirs = append(dirs, filepath.Join(target, part.Name))
	}
	return dirs
}

// startRestored restores and runs an app of two shards.
func (w *world) startRestored(path string) (shards []node, layout string) {
	addresses := w.addresses(2)
	layout = addresses[0] + "/" + addresses[1]
	for i, dir := range restore(w.t, path) {
		shards = append(shards, w.startShard(dir, i, addresses[i], layout))
	}
	return shards, layout
}
