package node

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/tandem-platform/tandem/journal/vfs"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const (
	folderFile    = "node.json"
	folderVersion = 1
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
	case stored.Version != folderVersion:
		return replica.Folder{}, &Fatal{fmt.Errorf("%s has format version %d; this program reads version %d", path, stored.Version, folderVersion)}
	case stored.ID == "" || (stored.Cluster == "") != (stored.Epoch == 0):
		return replica.Folder{}, &Fatal{fmt.Errorf("%s is damaged: it lacks an id, a cluster or an epoch", path)}
	}
	return stored.Folder, nil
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

// callWitness starts the call that the replica wants. The folder records what
// the call sees before the replica can act on it.
func (n *Node) callWitness() {
	if n.stop != nil && n.stop.retired {
		return
	}
	if call, ok := n.replica.NextCall(); ok {
		n.startCall(call)
	}
}

// startCall is apart from callWitness, which would otherwise allocate at every step.
func (n *Node) startCall(call replica.Call) {
	var (
		folder  = n.replica.Folder()
		value   register.Value
		callErr error
	)
	n.witness.start(func() error {
		if call.Swap {
			value, callErr = n.world.Witness.Swap(call.Old, call.Next)
		} else {
			value, callErr = n.world.Witness.Read()
		}
		if adopted, refusal := folder.Adopt(value, n.self); callErr == nil && refusal == nil && adopted != folder {
			return n.writeFolder(adopted)
		}
		return nil
	}, func(err error) {
		switch {
		case err != nil:
			n.fail(err)
		case callErr != nil:
			n.replica.CallFailed(callErr)
		default:
			n.replica.Observed(value)
		}
	})
}
