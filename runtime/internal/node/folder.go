package node

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const (
	folderFile    = "node.json"
	folderVersion = 2
)

type storedFolder struct {
	Version int `json:"version"`
	replica.Folder
}

// ReadFolder returns what a node's folder records of itself.
func ReadFolder(files vfs.FS, dir string) (replica.Folder, error) {
	path := filepath.Join(dir, folderFile)
	text, err := vfs.ReadFile(files, path)
	if err != nil {
		return replica.Folder{}, err
	}
	var stored storedFolder
	switch err := json.Unmarshal(text, &stored); {
	case err != nil:
		return replica.Folder{}, &Fatal{fmt.Errorf("%s is damaged: %w", path, err)}
	case stored.Version < 1 || stored.Version > folderVersion:
		return replica.Folder{}, &Fatal{fmt.Errorf("%s has format version %d; this program reads up to version %d", path, stored.Version, folderVersion)}
	case stored.ID == "" || (stored.Cluster == "") != (stored.Epoch == 0):
		return replica.Folder{}, &Fatal{fmt.Errorf("%s is damaged: it lacks an id, a cluster or an epoch", path)}
	case len(stored.History) > replica.MaxTenures:
		return replica.Folder{}, &Fatal{fmt.Errorf("%s is damaged: its history has over %d entries", path, replica.MaxTenures)}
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

func (n *Node) writeFolder(folder replica.Folder) error {
	if n.config.Peer == "" {
		folder.Origin = "" // its register dies with the process
	}
	return WriteFolder(n.world.FS, n.config.Dir, folder)
}

// WriteFolder is the reverse of ReadFolder.
func WriteFolder(files vfs.FS, dir string, folder replica.Folder) error {
	text, err := json.MarshalIndent(storedFolder{folderVersion, folder}, "", "  ")
	if err != nil {
		return err
	}
	return vfs.WriteFile(files, filepath.Join(dir, folderFile), append(text, '\n'))
}
