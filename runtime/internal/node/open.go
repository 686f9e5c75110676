package node

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/runtime/internal/calls"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/peer"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/site"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
)

// Open loads a node from its folder, to which the caller holds the lock.
func Open(config Config, world World) (*Node, error) {
	n := &Node{config: config, guard: poison.NewGuard(world.Remains.Note), launcher: world.Effects}
	n.env = &env.Env{Limits: config.Limits.WithDefaults(), Log: config.Log, Clock: world.Clock, NewRunner: world.NewRunner}
	n.env.Random.Seed(xxhash.Sum64String(world.NewID()), 0)
	n.log = &replicatedLog{node: n}
	n.status = reporter{node: n}
	n.status.totals.Add(config.totals)
	files := storage.Config{FS: world.FS, Reader: world.Reader, Dir: config.Dir, RetainIn: config.RetainIn, HasPeer: config.Peer != ""}
	folder, err := files.ReadFolder(world.NewID)
	if err != nil {
		return nil, err
	}
	if err := n.openParts(world, files, folder); err != nil {
		return nil, &env.Fatal{Err: err}
	}
	deaths, err := n.recoverDeaths(world)
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	loaded, err := n.storage.Load(folder, config.recovery)
	if err == nil {
		err = config.checkDamage(loaded, n.env)
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	*world.Remains.Note = poison.Note{Run: n.env.Random.Uint64()} // only now, so that a start which is refused changes no file
	n.openReplication(world, files, loaded, deaths)
	n.env.StartTime()
	return n, nil
}

// openParts makes the parts that must exist before the data is loaded. It refuses flags that do not fit the folder or the app.
func (n *Node) openParts(world World, files storage.Config, folder replica.Folder) (err error) {
	config := &n.config
	if folder.Origin != "" && config.Peer == "" {
		return fmt.Errorf("%s is one of a pair, and leading without its witness could split the pair; give --listen, --peer and the same --witness as before", config.Dir)
	}
	if config.Force > folder.Epoch {
		return fmt.Errorf("--force-lead=%d is not an epoch that %s has seen; start without it, and the log will give the number", config.Force, config.Dir)
	}
	limits := &n.env.Limits
	writes := new(retained.Writes)
	spill := new(outbox.Disk)
	n.engine, err = engine.New(config.Bind(), engine.Config{
		RecordBytes: limits.RecordBytes, Log: config.Log, Elapsed: world.Clock.Elapsed, Overdue: n.env.Overdue,
		Founding: config.Founding, Groups: config.Groups, Retained: writes, Guard: n.guard, HasOtherSite: len(config.OtherSite) > 0,
		Random: rand.NewChaCha8(sha256.Sum256([]byte(world.NewID() + world.NewID()))),
		Outbox: outbox.Config{
			FS: world.FS, Disk: spill, Dir: datadir.Spill(config.Dir),
			MemoryBytes: limits.OutboxMemoryBytes, LimitBytes: limits.OutboxBytes, ChunkBytes: limits.OutboxChunkBytes,
		},
	})
	if err != nil {
		return err
	}
	n.log.Engine = n.engine
	n.storage = storage.New(n.env, files, folder.ID, storage.State{Engine: n.engine, Retained: writes, Spill: spill, Reset: n.resetEngine})
	n.sessions, err = session.NewServer(n.env, n.engine, session.Config{
		Network: world.Network, Security: config.Security, Downstreams: config.Downstreams, Upstreams: config.Upstreams,
		Nodes: map[block.Kind]func(block.Block) (link.Answer, error){
			peer.KindJoin:  n.greetPeer,
			site.KindHello: func(first block.Block) (link.Answer, error) { return n.site.Greet(first) },
		},
	})
	return err
}

// recoverDeaths returns the times that this node has died in a handler, and logs the last if it is new.
func (n *Node) recoverDeaths(world World) ([]poison.Death, error) {
	deaths, died, err := world.Remains.Recover(world.FS, datadir.Deaths(n.config.Dir), world.Clock.Wall(), n.env.Log)
	if died {
		last := deaths[len(deaths)-1]
		n.env.Log.Warn("the last process ended while a handler was running", "work", last.Kind, "message", engine.MessageName(n.Model(), last.Type), "stack", last.Stack)
	}
	return deaths, err
}

func (n *Node) resetEngine() error {
	n.status.totals.Absorb(n.engine)
	if err := n.engine.Reset(n.config.Bind()); err != nil {
		return &env.Fatal{Err: err}
	}
	return nil
}

// checkDamage refuses damaged data, unless a peer or force may mend it.
func (c Config) checkDamage(loaded storage.Loaded, e *env.Env) error {
	d := loaded.Damage
	distrusted := c.recovery.Distrust != nil // and the host has logged why
	switch {
	case d == nil, distrusted:
	case c.Peer != "":
		e.Log.Error("the data is damaged, and cannot be used as it is", "error", d.Cause)
	case !d.Salvageable:
		return &env.Fatal{Err: fmt.Errorf("%w; keep the folder, and restore a backup", d.Cause)}
	case !loaded.Folder.ForcedBy(c.Force):
		return &env.Fatal{Err: fmt.Errorf("%w. The journal had reached at least record %d, and can be read up to record %d. Put back what is damaged, or restore a backup; "+
			"or --force-lead=%d sets the journal aside as it is, leads from record %[3]d, and loses all that was acked after it", d.Cause, d.Reached, d.Readable.Seq, loaded.Folder.Epoch)}
	}
	return nil //nolint:nilerr // data that is distrusted is no error here: the peer replaces it
}

func (n *Node) openReplication(world World, files storage.Config, loaded storage.Loaded, deaths []poison.Death) {
	config := &n.config
	self := register.Member{Folder: loaded.Folder.ID, Incarnation: world.NewID()}
	n.replica = replica.New(replica.Config{
		Self: self, Address: config.Address, Started: world.Clock.Wall().UnixNano(), Folder: loaded.Folder, HasPeer: files.HasPeer, Sync: config.Sync,
		Force: config.Force, Bootstrap: config.Bootstrap, FreshID: world.NewID(), Timeout: n.env.Limits.Timeout,
		Last: n.engine.Last(), Released: loaded.Released, Damage: loaded.Damage, Deaths: deaths,
		HasOtherSite: len(config.OtherSite) > 0, Standby: config.Standby,
	})
	n.witness = calls.NewRunner(n.env, n.replica, world.Witness, files, &n.storage.Asides)
	n.follower = peer.NewFollower(n.env, &n.replica.Follower, n.log, func() link.Conn { return world.Network.Dial(config.Peer) })
	n.prober = peer.NewProber(n.env, n.replica, world.Network, config.Peer)
	// A standby has a Site even without its flag, so that it can still be promoted.
	if len(config.OtherSite) > 0 || loaded.Folder.Site.Standby {
		n.site = site.New(n.env, n.replica, n.log, site.Config{
			Addresses: config.OtherSite, Network: world.Network,
			Journal: files.JournalOptions(n.env.Limits), Reader: world.Reader, Asides: &n.storage.Asides,
		})
	}
}

// greetPeer takes the first frame of a connection from the peer.
func (n *Node) greetPeer(first block.Block) (link.Answer, error) {
	offer, err := peer.ParseOffer(first)
	return func(l *link.Link) bool {
		switch {
		case n.replica.Leading() != (n.leader != nil):
			return false // this step will change the role first
		case n.leader != nil:
			return n.leader.sender.Admit(l, offer)
		}
		peer.Decline(l, n.replica.Holdings())
		return true
	}, err
}
