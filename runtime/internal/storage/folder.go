package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// ReadFolder empties the scratch space, and returns what the folder records of itself. A new folder gets an id from newID.
func (c Config) ReadFolder(newID func() string) (replica.Folder, error) {
	spill := datadir.Spill(c.Dir)
	if err := cmp.Or(c.FS.Remove(spill), c.FS.MakeDir(spill)); err != nil {
		return replica.Folder{}, err
	}
	folder, err := datadir.ReadFolder(c.FS, c.Dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return folder, err
	}
	generations, _ := c.FS.List(datadir.Journal(c.Dir)) // a new folder has no such directory
	if len(generations) > 0 {
		return folder, &env.Fatal{Err: fmt.Errorf("%s has a journal but no %s; put that file back, or move the folder elsewhere and start on an empty one", c.Dir, datadir.FolderFile)}
	}
	return replica.Folder{ID: newID()}, nil
}

// WriteFolder durably stores what the folder records of itself. It blocks.
func (c Config) WriteFolder(folder replica.Folder) error {
	if !c.HasPeer {
		folder.Origin = "" // its register dies with the process
	}
	return datadir.WriteFolder(c.FS, c.Dir, folder)
}

// prepare makes a folder fit to load.
func (s *Storage) prepare(folder replica.Folder) (err error) {
	// What was read may be a write that an earlier run did not live to sync.
	if err := s.config.WriteFolder(folder); err != nil {
		return err
	}
	_, s.Asides.kept, err = s.Asides.list()
	if err != nil || folder.Cluster != "" {
		return err
	}
	// A folder makes no record until it is in a cluster.
	view, err := journal.Look(s.config.Reader, s.options.Dir)
	if err == nil {
		defer view.Close()
		if view.Last > 0 {
			return &env.Fatal{Err: fmt.Errorf("%s has records up to %d, and a %s from before the first; put back the later one", s.config.Dir, view.Last, datadir.FolderFile)}
		}
	}
	return journal.Create(s.options)
}
