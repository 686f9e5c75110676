package node

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const (
	setAsideDir = "set-aside"

	// Most failovers under load leave a tail that was never acked, so only the latest of those is kept.
	unackedPrefix = "unacked-"

	asideListInterval = 5 * time.Second
)

// asides are the folders of records that wait for an operator.
type asides struct {
	dirs     []string
	listedAt time.Duration
}

func (n *Node) startSettingAside(tail replica.Tail) {
	cluster := n.replica.Folder().Cluster
	var dir string
	n.witness.start(func() (err error) {
		dir, err = n.setAside(tail, cluster)
		return err
	}, func(err error) {
		switch {
		case err != nil:
			err = fmt.Errorf("setting aside the records after %d: %w", tail.After, err)
		case tail.Unacked:
			n.log.Info("the last records were never acked, and the leader lacks them; they are set aside", "after", tail.After, "last", tail.Last.Seq, "dir", dir)
		case tail.After >= tail.Last.Seq:
			n.log.Warn("the damaged journal may have gone further than the leader's, so it has been set aside", "after", tail.After, "dir", dir)
			n.asides.add(dir)
		default:
			n.log.Error("records that may have been acked are about to be given up, and have been set aside", "after", tail.After, "last", tail.Last.Seq, "dir", dir)
			n.asides.add(dir)
		}
		n.endDiskCall(err)
	})
}

// setAsideCut keeps a journal that is about to be cut at a bad block, as it is.
func (n *Node) setAsideCut(folder replica.Folder, found journal.Recovery) error {
	end := journal.Position{Epoch: folder.Epoch, Seq: max(found.Synced, found.Last.Seq+1)}
	dir, err := n.setAside(replica.Tail{After: found.Last.Seq, Last: end}, folder.Cluster)
	if err != nil {
		return fmt.Errorf("setting aside the journal before cutting it: %w", err)
	}
	n.log.Warn("whole records may follow where the journal is to be cut, so it has been set aside as it is", "after", found.Last.Seq, "dir", dir)
	n.asides.add(dir)
	return nil
}

func (a *asides) add(dir string) {
	if !slices.Contains(a.dirs, dir) {
		a.dirs = append(slices.Clip(a.dirs), dir) // a status may hold the old slice
	}
}

// setAside keeps a tail in a folder that the journal's tools can read. It runs on a worker, while the journal is not changing.
func (n *Node) setAside(tail replica.Tail, cluster string) (dir string, err error) {
	files := n.world.FS
	name := fmt.Sprintf("%d-%d.%d", min(tail.After+1, tail.Last.Seq), tail.Last.Seq, tail.Last.Epoch)
	if tail.Unacked {
		name = unackedPrefix + name
	}
	dir = filepath.Join(n.config.Dir, setAsideDir, name)
	if _, unfinished := ReadFolder(files, dir); unfinished == nil {
		return dir, nil
	}
	if err := files.Remove(dir); err != nil {
		return "", err
	}
	if err := files.MakeDir(dir); err != nil {
		return "", err
	}
	if err := journal.SetAside(n.journalOptions(), journal.Aside{Dir: JournalDir(dir), After: tail.After, Last: tail.Last.Seq}); err != nil {
		return "", err
	}
	// As a standby, so that a node started there by mistake serves nobody.
	folder := replica.Folder{ID: setAsideDir, Cluster: cluster, Epoch: max(tail.Last.Epoch, 1), Site: register.Site{Standby: true}}
	if err := WriteFolder(files, dir, folder); err != nil || !tail.Unacked {
		return dir, err
	}
	unacked, _, err := n.listAsides()
	for _, other := range unacked {
		if other != dir {
			err = errors.Join(err, files.Remove(other))
		}
	}
	return dir, err
}

func (n *Node) listAsides() (unacked, kept []string, err error) {
	root := filepath.Join(n.config.Dir, setAsideDir)
	names, err := n.world.FS.List(root)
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

// watchAsides notices when the operator has dealt with what was set aside.
func (n *Node) watchAsides() {
	a := &n.asides
	if len(a.dirs) == 0 || n.now < a.listedAt+asideListInterval || n.snapshots.lane.busy {
		return
	}
	a.listedAt = n.now
	before := len(a.dirs)
	var kept []string
	n.snapshots.lane.start(func() (err error) {
		_, kept, err = n.listAsides()
		return err
	}, func(err error) {
		if err == nil && len(a.dirs) == before {
			a.dirs = kept
		}
	})
}
