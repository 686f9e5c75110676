package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const (
	// Most failovers under load leave a tail that was never acked, so only the latest of those is kept.
	unackedPrefix = "unacked-"

	asideListInterval = 5 * time.Second
)

// Asides keeps the records that a node gives up, in folders that the journal's tools can read.
type Asides struct {
	env     *env.Env
	options journal.Options
	dir     string
	worker  *env.Worker // shared with the snapshots

	kept     []string
	listedAt time.Duration
}

// Kept returns the folders that wait for an operator. The caller must not change the slice.
func (a *Asides) Kept() []string { return a.kept }

// keepBeforeCut keeps a journal that is about to be cut at a bad block, as it is.
func (a *Asides) keepBeforeCut(folder replica.Folder, found journal.Recovery) error {
	end := journal.Position{Epoch: folder.Epoch, Seq: max(found.Synced, found.Last.Seq+1)}
	dir, err := a.Write(replica.Tail{After: found.Last.Seq, Last: end}, folder.Cluster)
	if err != nil {
		return fmt.Errorf("setting aside the journal before cutting it: %w", err)
	}
	a.env.Log.Warn("whole records may follow where the journal is to be cut, so it has been set aside as it is", "after", found.Last.Seq, "dir", dir)
	a.Note(dir)
	return nil
}

// Note adds a folder that Write has made to those that wait for an operator.
func (a *Asides) Note(dir string) {
	if !slices.Contains(a.kept, dir) {
		a.kept = append(slices.Clip(a.kept), dir) // a status may hold the old slice
	}
}

// Write sets a tail aside, and returns its folder. It blocks, and may run on a worker while the journal is not changing.
func (a *Asides) Write(tail replica.Tail, cluster string) (dir string, err error) {
	files := a.options.FS
	name := fmt.Sprintf("%d-%d.%d", min(tail.After+1, tail.Last.Seq), tail.Last.Seq, tail.Last.Epoch)
	if tail.Unacked {
		name = unackedPrefix + name
	}
	dir = filepath.Join(datadir.SetAside(a.dir), name)
	if _, unfinished := datadir.ReadFolder(files, dir); unfinished == nil {
		return dir, nil
	}
	if err := files.Remove(dir); err != nil {
		return "", err
	}
	if err := files.MakeDir(dir); err != nil {
		return "", err
	}
	if err := journal.SetAside(a.options, journal.Aside{Dir: datadir.Journal(dir), After: tail.After, Last: tail.Last.Seq}); err != nil {
		return "", err
	}
	// As a standby, so that a node started there by mistake serves nobody.
	folder := replica.Folder{ID: "set-aside", Cluster: cluster, Epoch: max(tail.Last.Epoch, 1), Site: register.Site{Standby: true}}
	if err := datadir.WriteFolder(files, dir, folder); err != nil || !tail.Unacked {
		return dir, err
	}
	unacked, _, err := a.list()
	for _, other := range unacked {
		if other != dir {
			err = errors.Join(err, files.Remove(other))
		}
	}
	return dir, err
}

func (a *Asides) list() (unacked, kept []string, err error) {
	root := datadir.SetAside(a.dir)
	names, err := a.options.FS.List(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, name := range names {
		if strings.HasPrefix(name, unackedPrefix) {
			unacked = append(unacked, filepath.Join(root, name))
		} else {
			kept = append(kept, filepath.Join(root, name))
		}
	}
	return unacked, kept, err
}

// Advance notices when an operator has dealt with what was set aside.
func (a *Asides) Advance() {
	if len(a.kept) == 0 || a.env.Since(a.listedAt) < asideListInterval || a.worker.Busy() {
		return
	}
	a.listedAt = a.env.Now()
	before := len(a.kept)
	var kept []string
	a.worker.Start(func() (err error) {
		_, kept, err = a.list()
		return err
	}, func(err error) {
		if err == nil && len(a.kept) == before {
			a.kept = kept
		}
	})
}
