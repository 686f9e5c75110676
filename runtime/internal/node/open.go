package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const spillDir = "spill"

// JournalDir returns where a node's folder has its journal.
func JournalDir(dir string) string { return filepath.Join(dir, "journal") }

// Open loads a node from its folder, to which the caller holds the lock.
func Open(config Config, world World) (*Node, error) {
	n := &Node{config: config, limits: config.Limits.withDefaults(), world: world, log: config.Log}
	folder, err := n.prepareFolder()
	if err != nil {
		return nil, err
	}
	n.openRetention(folder.ID)
	if err := n.newEngine(); err != nil {
		return nil, err
	}
	if err := n.addUpstreams(); err != nil {
		return nil, &Fatal{err}
	}
	n.disk.init(world, n.limits.SyncInterval)
	found, err := n.load(&folder)
	if err != nil {
		n.engine.Close()
		return nil, errors.Join(err, n.retention.store.Forget())
	}
	if world.Witness == nil {
		n.world.Witness = new(register.Memory)
	}
	n.self = register.Member{Folder: folder.ID, Incarnation: world.NewID()}
	n.replica = replica.New(replica.Config{
		Self: n.self, Address: config.Address, Folder: folder, HasPeer: config.Peer != "", Sync: config.Sync,
		Force: config.Force, Bootstrap: config.Bootstrap, FreshID: world.NewID(), Timeout: n.limits.Timeout,
		Last: n.engine.Last(), Released: found.released, Damage: found.damage,
		HasOtherSite: len(config.OtherSite) > 0, Standby: config.Standby,
	})
	n.openSite(folder)
	n.witness, n.snapshots.lane = newLane(world.NewWorker("witness")), newLane(world.NewWorker("snapshot"))
	n.steppedAt = world.Clock.Elapsed()
	return n, nil
}

func (n *Node) journalOptions() journal.Options {
	return journal.Options{
		FS: n.world.FS, Dir: JournalDir(n.config.Dir), SegmentBytes: n.limits.SegmentBytes, Retention: n.limits.History, Alone: n.config.Peer == "",
	}
}

// prepareFolder reads the folder's record of itself, making one if it is new.
func (n *Node) prepareFolder() (replica.Folder, error) {
	spill := filepath.Join(n.config.Dir, spillDir)
	if err := cmp.Or(n.world.FS.Remove(spill), n.world.FS.MakeDir(spill)); err != nil {
		return replica.Folder{}, err
	}
	folder, err := ReadFolder(n.world.FS, n.config.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		folder, err = n.newFolder()
	}
	if err != nil {
		return folder, err
	}
	if folder.Origin != "" && n.config.Peer == "" {
		return folder, &Fatal{fmt.Errorf("%s is one of a pair, and leading without its witness could split the pair; give --listen, --peer and the same --witness as before", n.config.Dir)}
	}
	if n.config.Force > folder.Epoch {
		return folder, &Fatal{fmt.Errorf("--force-lead=%d is not an epoch that %s has seen; start without it, and the log will give the number", n.config.Force, n.config.Dir)}
	}
	// What was read may be a write that an earlier run did not live to sync.
	if err := n.writeFolder(folder); err != nil {
		return folder, err
	}
	if _, n.asides.dirs, err = n.listAsides(); err != nil || folder.Cluster != "" {
		return folder, err
	}
	return folder, n.prepareEmptyJournal()
}

// prepareEmptyJournal is for a folder that is in no cluster. It makes no record until it is in one.
func (n *Node) prepareEmptyJournal() error {
	view, err := journal.Look(n.world.Reader, JournalDir(n.config.Dir))
	if err == nil {
		defer view.Close()
		if view.Last > 0 {
			return &Fatal{fmt.Errorf("%s has records up to %d, and a %s from before the first; put back the later one", n.config.Dir, view.Last, folderFile)}
		}
	}
	return journal.Create(n.journalOptions())
}

func (n *Node) newFolder() (replica.Folder, error) {
	if generations, _ := n.world.FS.List(n.journalOptions().Dir); len(generations) > 0 {
		return replica.Folder{}, &Fatal{fmt.Errorf("%s has a journal but no %s; put that file back, or move the folder elsewhere and start on an empty one", n.config.Dir, folderFile)}
	}
	return replica.Folder{ID: n.world.NewID()}, nil
}

// newEngine replaces the state with an empty one.
func (n *Node) newEngine() error {
	if n.engine != nil {
		n.engine.Close()
	}
	fresh, err := engine.New(n.config.Bind(), engine.Config{
		RecordBytes: n.limits.RecordBytes, Log: n.log, Elapsed: n.world.Clock.Elapsed, Overdue: n.overdue,
		Synced: func() uint64 { return n.disk.synced }, Shipped: n.shipped, Founding: n.config.Founding, Groups: n.config.Groups,
		Retained: &n.retention.pending, HasOtherSite: len(n.config.OtherSite) > 0,
		Outbox: outbox.Config{
			FS: n.world.FS, Dir: filepath.Join(n.config.Dir, spillDir),
			MemoryBytes: n.limits.OutboxMemoryBytes, LimitBytes: n.limits.OutboxBytes, ChunkBytes: n.limits.OutboxChunkBytes,
		},
	})
	if err != nil {
		return &Fatal{err}
	}
	n.engine = fresh
	n.retention.startOver()
	return nil
}

// reportRestored gives the operator a hash to compare with the backup's. No
// snapshot could, because the node makes a record as soon as it leads.
func (n *Node) reportRestored() error {
	hash, err := n.engine.Hash()
	if err == nil {
		n.snapshots.mine = digest{n.engine.Last().Seq, hash}
		n.log.Info("the state is from a backup", "record", n.engine.Last().Seq, "hash", strconv.FormatUint(hash, 10))
	}
	return err
}
