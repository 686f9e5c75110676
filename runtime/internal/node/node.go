// Package node is one node of an app. It joins the parts below to each other, and owns
// only what is about the whole: the step, the node's role, handover and stop.
//
//   - engine runs handlers, and makes or applies records.
//   - replica decides who leads, and which records are stable.
//   - storage keeps the records and snapshots on disk.
//   - peer replicates them within the pair, and site between sites.
//   - backpressure decides which work to take, and poison which never to run again.
//   - effect makes the attempts of the app's effects.
//   - session serves clients, and holds their results until they are stable.
//
// A Node has no goroutine and never blocks. Its host calls Step whenever
// anything may have happened. All else that it touches is in its World, so the
// simulator runs exactly this code.
package node

import (
	"cmp"
	"errors"
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/calls"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/meter"
	"github.com/tandem-platform/tandem/runtime/internal/peer"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/runtime/internal/site"
	"github.com/tandem-platform/tandem/runtime/internal/storage"
)

// ErrSalvaging is the end of a damaged node that has been forced to lead. The host
// should open another at once, with Reopen's Config, and that will cut the journal.
var ErrSalvaging = errors.New("the node will cut its journal at the damage")

// Node is one incarnation of a node.
type Node struct {
	config Config
	env    *env.Env

	engine   *engine.Engine
	replica  *replica.Replica
	storage  *storage.Storage
	log      *replicatedLog
	sessions *session.Server
	follower *peer.Follower // dials the peer while this node does not lead
	prober   *peer.Prober   // asks another node what it holds, to find a clone or a rival leader
	site     *site.Site     // nil if there is no other site
	witness  *calls.Runner  // runs the replica's calls to the witness, and its writes to the folder
	guard    *poison.Guard
	launcher effect.Launcher

	// A role is made when the node takes it, and dropped when the node loses it.
	leader  *leader  // while it leads its pair
	primary *primary // while it leads, and its site is the primary
	stop    *stop    // once it has been asked to

	stages meter.Stages
	status reporter
}

// Step does all that can be done now, in a few milliseconds at most, and
// returns how long the host may wait if nothing happens.
func (n *Node) Step() time.Duration {
	n.env.BeginStep()
	if n.Err() != nil {
		return n.env.Wait()
	}
	n.replica.SetTime(n.env.Now())
	n.log.diskQuiet = n.storage.Snapshots.Idle()

	// Hear from the peer and from new connections, and take any change of role.
	n.readPeer()
	if n.Err() != nil {
		return n.env.Wait() // the state may be half changed, so say nothing more
	}
	n.sessions.Greet()
	n.decide()

	// Do the role's work. A primary releases what has become stable, runs one batch, and appends its record.
	// A node with no role offers to be its peer's backup.
	switch {
	case n.primary != nil:
		n.primary.serve()
	case n.leader != nil:
		n.leader.relay()
	default:
		n.follower.Offer(n.storage.Idle() && (n.site == nil || n.site.Idle()))
	}
	n.log.advanceSnapshot()
	if n.leader != nil {
		n.leader.advanceHandover()
	}
	n.advanceStop()
	n.decide() // again, so that the replica knows of the new record, or of a handover

	// Pass on what that work has made: to the other site, the peer, the disk and the witness.
	if n.site != nil {
		n.site.Advance()
	}
	n.writePeer()
	n.prober.Advance()
	n.writeDisk()
	n.witness.Advance()
	if n.replica.Follower.WantsSalvage() {
		n.env.Fail(ErrSalvaging)
	}
	n.storage.Asides.Advance() // looks after the records that have been set aside
	n.storage.Spill.Advance()

	n.status.endStep()
	return n.env.Wait()
}

func (n *Node) readPeer() {
	switch {
	case !n.replica.Leading():
		n.follower.Read()
	case n.leader != nil:
		n.leader.sender.Read()
	}
}

func (n *Node) writePeer() {
	if n.leader != nil {
		n.leader.sender.Write()
	} else {
		n.follower.Write()
	}
}

func (n *Node) writeDisk() {
	journal := &n.storage.Journal
	wantsSync := n.replica.WantsSync() || n.primary != nil && n.primary.wantsSync()
	journal.Advance(storage.Urgency{Write: n.leader != nil, Sync: wantsSync, Quiet: n.log.diskQuiet})
	n.storage.AdvanceRetained(storage.RetainedUse{Leading: n.leader != nil, Following: n.follower.Connected()})
	n.storage.AdvanceChecks(n.log.isCurrent())
	if n.primary != nil {
		n.primary.afterWrites()
	}
	n.env.WakeBy(journal.DueAt())
	if journal.Written() > n.replica.Written() {
		n.env.WakeNow() // a write has just finished on this goroutine
	}
}

// decide lets the replica draw its conclusions, and takes the role that follows from them.
func (n *Node) decide() {
	n.replica.Advance(n.engine.Last(), n.storage.Journal.Written(), n.storage.Journal.Synced())
	if leading := n.replica.Leading(); leading != (n.leader != nil) {
		n.setLeading(leading)
	}
	if serving := n.replica.Sites.Serving(); serving != (n.primary != nil) {
		n.setServing(serving)
	}
	switch {
	case n.replica.Linked():
	case n.leader != nil:
		n.leader.sender.Unlink()
	default:
		n.follower.Unlink()
	}
}

func (n *Node) setLeading(leading bool) {
	n.env.WakeNow()
	n.storage.Snapshots.Want(false)
	n.storage.Snapshots.Abandon()
	if leading {
		n.follower.HangUp()
		n.leader = newLeader(n)
	} else {
		n.leader.close(errNotPrimary)
		n.leader = nil
	}
	if n.site != nil {
		n.site.SetLeading(leading)
	}
}

func (n *Node) setServing(serving bool) {
	n.env.WakeNow()
	if serving {
		n.leader.restartWindow()
		n.primary = newPrimary(n)
	} else {
		n.primary.close()
		n.primary = nil
	}
	if n.site != nil {
		n.site.SetServing(serving)
	}
}

// Err returns why the node has ended, if it has: env.ErrStopped, an *env.Fatal, or a
// failure after which the host should open another Node on the same folder.
func (n *Node) Err() error {
	if err := n.replica.Err(); err != nil {
		n.env.Fail(&env.Fatal{Err: err})
	}
	n.env.Fail(cmp.Or(n.storage.Journal.Err(), n.engine.Channels.Err()))
	return n.env.Err()
}

// Reopen returns the Config with which to open the folder again, after this node has ended. The next node counts on from this one's totals.
func (n *Node) Reopen() Config {
	config := n.config
	config.totals = n.status.sum()
	if !errors.Is(n.env.Err(), site.ErrInstalled) {
		config.totals.Reloads++
	}
	config.recovery.Salvage = errors.Is(n.env.Err(), ErrSalvaging)
	if diverged, ok := errors.AsType[*peer.Divergence](n.env.Err()); ok {
		config.recovery.Distrust = diverged
	}
	return config
}

// HangUp closes the node's connections, and fails whatever waits on it.
func (n *Node) HangUp() {
	n.prober.HangUp()
	if n.site != nil {
		n.site.HangUp()
	}
	if n.leader != nil {
		n.leader.close(errors.New("the node has ended"))
	}
	n.follower.HangUp()
	n.sessions.HangUp()
	if n.primary != nil {
		n.primary.close()
	}
}

// Close closes the node's files. Its workers must have finished.
func (n *Node) Close() error {
	if n.site != nil {
		n.site.Close()
	}
	err := n.storage.Close()
	n.engine.Close()
	return err
}
