// Package datadir names the parts of a node's data folder, and reads and writes its node.json.
package datadir

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// FolderFile is the file in which a data folder records its place in a cluster.
const FolderFile = "node.json"

const folderVersion = 2

// Journal returns where a data folder has its journal.
func Journal(dir string) string { return filepath.Join(dir, "journal") }

// Retained returns where a data folder has its retained segments, unless they are spread elsewhere.
func Retained(dir string) string { return filepath.Join(dir, "retained") }

// Spill returns the scratch space for outboxes that outgrow memory.
func Spill(dir string) string { return filepath.Join(dir, "spill") }

// SetAside returns where a data folder keeps the records that it has given up.
func SetAside(dir string) string { return filepath.Join(dir, "set-aside") }

// Running returns the file that says which handler is running.
func Running(dir string) string { return filepath.Join(dir, "running") }

// Trace returns the file that takes the stacks of a process as it dies.
func Trace(dir string) string { return filepath.Join(dir, "trace") }

// Deaths returns the file of the node's latest deaths in handlers.
func Deaths(dir string) string { return filepath.Join(dir, "deaths.json") }

type storedFolder struct {
	Version int `json:"version"`
	replica.Folder
}

// ReadFolder returns what a node's folder records of itself.
func ReadFolder(files vfs.FS, dir string) (replica.Folder, error) {
	path := filepath.Join(dir, FolderFile)
	text, err := vfs.ReadFile(files, path)
	if err != nil {
		return replica.Folder{}, err
	}
	var stored storedFolder
	err = json.Unmarshal(text, &stored)
	switch {
	case err != nil:
		return replica.Folder{}, &env.Fatal{Err: fmt.Errorf("%s is damaged: %w", path, err)}
	case stored.Version < 1 || stored.Version > folderVersion:
		return replica.Folder{}, &env.Fatal{Err: fmt.Errorf("%s has format version %d; this program reads up to version %d", path, stored.Version, folderVersion)}
	case stored.ID == "" || (stored.Cluster == "") != (stored.Epoch == 0):
		return replica.Folder{}, &env.Fatal{Err: fmt.Errorf("%s is damaged: it lacks an id, a cluster or an epoch", path)}
	case len(stored.History) > replica.MaxTenures:
		return replica.Folder{}, &env.Fatal{Err: fmt.Errorf("%s is damaged: its history has over %d entries", path, replica.MaxTenures)}
	case stored.Version == 1:
		return migrateFolder(stored.Folder), nil
	}
	return stored.Folder, nil
}

// migrateFolder reads a folder of version 1, which recorded each epoch that it saw, and no run.
func migrateFolder(f replica.Folder) replica.Folder {
	f.Runs = []replica.Run{{Incarnation: replica.AnyIncarnation, Epoch: f.Epoch}}
	if f.Intact != "" {
		f.Runs = append(f.Runs, replica.Run{Incarnation: f.Intact})
	}
	return f
}

// WriteFolder is the reverse of ReadFolder.
func WriteFolder(files vfs.FS, dir string, folder replica.Folder) error {
	text, err := json.MarshalIndent(storedFolder{folderVersion, folder}, "", "  ")
	if err != nil {
		return err
	}
	return vfs.WriteFile(files, filepath.Join(dir, FolderFile), append(text, '\n'))
}
