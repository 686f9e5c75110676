// Package restored has the files by which a restore speaks to the node that
// starts on its folder: a marker while it is unfinished, and then a note.
//
// A restore adds no record, so the node loads exactly the state that was backed
// up. The node's first record acts on the note, and from then on the replicated
// state has all that the note said.
package restored

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const (
	// NoteFile is the note's name in a node's folder.
	NoteFile    = "restored.json"
	noteVersion = 1
)

// Note describes the restore that made a cluster.
type Note struct {
	// Cluster is the id that the restore gave to the new cluster.
	Cluster string `json:"cluster"`
	// Successors maps each cluster in a system's backup to the cluster restored
	// from it. It is empty for the backup of one folder.
	Successors map[string]string `json:"successors,omitempty"`
}

type storedNote struct {
	Version int `json:"version"`
	Note
}

// IsSystem reports whether the backup was that of a whole system.
func (n Note) IsSystem() bool { return len(n.Successors) > 0 }

// IsOriginal reports whether a cluster is one of those that were backed up.
func (n Note) IsOriginal(cluster string) bool { return n.Successors[cluster] != "" }

// IsSibling reports whether a cluster was made by the same restore.
func (n Note) IsSibling(cluster string) bool {
	for _, successor := range n.Successors {
		if successor == cluster {
			return true
		}
	}
	return false
}

// WriteNote stores a note in a folder, durably.
func WriteNote(files vfs.FS, dir string, note Note) error {
	text, err := json.MarshalIndent(storedNote{noteVersion, note}, "", "  ")
	if err != nil {
		return err
	}
	return vfs.WriteFile(files, filepath.Join(dir, NoteFile), append(text, '\n'))
}

// ReadNote returns a folder's note, or the zero Note if no restore made the folder.
func ReadNote(files vfs.FS, dir string) (Note, error) {
	path := filepath.Join(dir, NoteFile)
	text, err := vfs.ReadFile(files, path)
	if errors.Is(err, fs.ErrNotExist) {
		return Note{}, nil
	}
	if err != nil {
		return Note{}, err
	}
	var stored storedNote
	err = json.Unmarshal(text, &stored)
	switch {
	case err != nil:
		return Note{}, fmt.Errorf("%s is damaged: %w", path, err)
	case stored.Version != noteVersion:
		return Note{}, fmt.Errorf("%s has format version %d; this program reads version %d", path, stored.Version, noteVersion)
	case stored.Cluster == "":
		return Note{}, fmt.Errorf("%s is damaged: it lacks a cluster", path)
	}
	return stored.Note, nil
}
