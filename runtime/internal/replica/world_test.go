package replica_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

const (
	tick    = 10 * time.Millisecond
	timeout = 500 * time.Millisecond
)

// record is an entry of a log. Its maker tells it from another history's at the same position.
type record struct {
	journal.Position
	maker string
}

// disk is what outlasts a process.
type disk struct {
	folder   replica.Folder
	log      []record
	released uint64
	damaged  bool
	readable int // how many records precede the damage
}

func (d disk) clone() disk {
	d.log = slices.Clone(d.log)
	return d
}

func (d disk) last() journal.Position {
	if len(d.log) == 0 {
		return journal.Position{}
	}
	return d.log[len(d.log)-1].Position
}

// machine runs one Replica, and does its I/O at once.
type machine struct {
	disk
	name    string
	config  replica.Config
	witness string
	runs    int

	replica   *replica.Replica // nil while it is down
	startedAt time.Duration
	leader    *machine // that it follows
	exit      error

	lags   bool            // the answer to its next swap is held back
	answer *register.Value // that is being held back
}

// world is the machines and witnesses of one script.
type world struct {
	out         io.Writer
	now         time.Duration
	machines    []*machine
	witnesses   map[string]register.Value
	witnessDown bool
	partitioned bool
	acked       map[record]bool
	folders     int
}

func (w *world) machine(name string) *machine {
	i := slices.IndexFunc(w.machines, func(m *machine) bool { return m.name == name })
	if i < 0 {
		i = len(w.machines)
		w.machines = append(w.machines, &machine{name: name})
	}
	return w.machines[i]
}

// reach returns the running machine that has a name, if another can reach it.
func (w *world) reach(name string) *machine {
	for _, m := range w.machines {
		if m.name == name && m.replica != nil && !w.partitioned {
			return m
		}
	}
	return nil
}

func (m *machine) peer() string {
	if m.name == "b" {
		return "a"
	}
	return "b"
}

func (w *world) start(m *machine) {
	if m.folder.ID == "" {
		w.folders++
		m.folder.ID = fmt.Sprint("folder", w.folders)
	}
	m.runs++
	config := m.config
	config.Self = register.Member{Folder: m.folder.ID, Incarnation: fmt.Sprint(m.name, m.runs)}
	config.FreshID = "of-" + config.Self.Incarnation
	config.Address = m.name
	config.Started = int64(w.now)
	config.Folder = m.folder
	config.Last = m.loaded()
	config.Released = m.released
	config.Timeout = timeout
	if m.damaged {
		config.Damage = &replica.Damage{
			Cause: errors.New("a bad bit"), Salvageable: true,
			Readable: disk{log: m.log[:m.readable]}.last(), Reached: m.last().Seq,
		}
	}
	m.replica = replica.New(config)
	m.startedAt = w.now
	m.exit = nil
}

// loaded returns the end of the log that is in memory. A damaged log is not loaded.
func (d disk) loaded() journal.Position {
	if d.damaged {
		return journal.Position{}
	}
	return d.last()
}

func (w *world) kill(m *machine) {
	m.replica = nil
	m.leader = nil
}

func (w *world) run(d time.Duration) error {
	for end := w.now + d; w.now < end; w.now += tick {
		for _, m := range w.machines {
			if m.replica == nil {
				continue
			}
			if err := w.step(m); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	return nil
}

func (w *world) step(m *machine) error {
	r := m.replica
	r.SetTime(w.now - m.startedAt)
	w.talk(m)
	last := m.loaded()
	r.Advance(last, last.Seq, last.Seq)
	m.released = r.Holdings().Released
	if r.Leading() {
		for _, stable := range m.log[:r.Stable()] {
			w.acked[stable] = true
		}
	}
	if err := r.Check(); err != nil {
		return err
	}
	if kind, ok := r.Calls.Next(); ok {
		w.call(m, r.Calls.Start(kind))
	}
	switch {
	case r.Follower.WantsSalvage():
		w.salvage(m)
	case r.Err() != nil, r.Retired():
		m.exit = r.Err()
		w.kill(m)
	}
	return nil
}

func (w *world) salvage(m *machine) {
	fmt.Fprintf(w.out, "> %s sets its journal aside, and cuts it after record %d\n", m.name, m.readable)
	m.log = m.log[:m.readable]
	m.damaged = false
	m.folder.Behind = true
	w.start(m)
}

func (w *world) call(m *machine, call replica.Call) {
	switch call.Kind {
	case replica.Store:
		m.folder = call.Folder
		m.replica.Calls.Done()
	case replica.SetAside:
		fmt.Fprintf(w.out, "> %s sets aside what follows record %d (never acked: %t)\n", m.name, call.Tail.After, call.Tail.Unacked)
		m.replica.Calls.Done()
	case replica.Read, replica.Swap:
		w.callWitness(m, call)
	}
}

func (w *world) callWitness(m *machine, call replica.Call) {
	if w.witnessDown {
		m.replica.Calls.Failed(errors.New("the witness is down"))
		return
	}
	before := w.witnesses[m.witness]
	after := before
	if call.Kind == replica.Swap {
		after = register.Swapped(before, call.Old, call.Next)
	}
	if after != before {
		w.witnesses[m.witness] = after
		line := fmt.Sprintf("> epoch %d: primary %s", after.Epoch, after.Primary.Incarnation)
		if after.HasBackup() {
			line += ", backup " + after.Backup.Incarnation
		}
		fmt.Fprintln(w.out, line)
	}
	if m.lags && call.Kind == replica.Swap {
		m.answer = &after
		return
	}
	m.replica.Calls.Observed(after)
}

// deliver gives a machine the answer that has been held back.
func (m *machine) deliver() error {
	if m.answer == nil {
		return errors.New("no answer is held back")
	}
	m.replica.Calls.Observed(*m.answer)
	m.lags = false
	m.answer = nil
	return nil
}

// talk carries a machine's messages, as a node's links would.
func (w *world) talk(m *machine) {
	r := m.replica
	peer := w.reach(m.peer())
	switch {
	case r.SeeksOriginal():
		if original := w.reach(r.Folder().Address); original != nil {
			r.OriginalAnswered(original.replica.Holdings())
		} else {
			r.OriginalAbsent()
		}
	case r.Leading():
		w.watchBackup(m, peer)
	case m.leader != nil:
		w.replicate(m)
	case !r.Follower.MayOffer(), r.Follower.IsPreparing():
	case peer == nil:
		r.Follower.PeerLost()
	default:
		w.offer(m, peer)
	}
}

func (w *world) watchBackup(m, peer *machine) {
	followed := slices.ContainsFunc(w.machines, func(other *machine) bool { return other.leader == m })
	switch {
	case followed:
	case m.replica.Linked():
		m.replica.Leader().BackupLost()
	case peer != nil:
		m.replica.Leader().Probed(peer.replica.Holdings())
	}
}

func (w *world) offer(m, peer *machine) {
	offer := m.replica.Follower.Offer()
	resumable := offer.Last.Seq == 0 || slices.ContainsFunc(peer.log, func(r record) bool { return r.Position == offer.Last })
	admission := replica.Decline
	if peer.replica.Leading() {
		admission = peer.replica.Leader().Admit(offer, resumable)
	}
	switch {
	case admission == replica.Decline:
		m.replica.Follower.Declined(peer.replica.Holdings())
	case admission == replica.Hold, !m.replica.Follower.Follow(peer.replica.Holdings().Member, peer.replica.Epoch()):
	case admission == replica.Transfer:
		m.leader = peer
		m.log = nil
		m.damaged = false
		m.replica.Replaced()
	default:
		m.leader = peer
	}
}

func (w *world) replicate(m *machine) {
	leader := w.reach(m.leader.name)
	if leader == nil || !leader.replica.Leading() || !leader.replica.Linked() || !m.replica.Linked() {
		m.leader = nil
		m.replica.Follower.PeerLost()
		return
	}
	m.log = append(m.log, leader.log[len(m.log):]...)
	held := m.last().Seq
	leader.replica.Leader().BackupAcked(replica.Progress{Held: held, Written: held, Synced: held}, true)
	m.replica.Follower.Heartbeat(leader.replica.Epoch(), leader.replica.Leader().WaitsForBackupSync())
	m.replica.Follower.PrimaryHeard(leader.replica.Stable())
}

func (w *world) write(m *machine, count int) error {
	if m.replica == nil || !m.replica.Sites.Serving() {
		return fmt.Errorf("%s is not serving", m.name)
	}
	for range count {
		position := journal.Position{Epoch: m.replica.Epoch(), Seq: m.last().Seq + 1}
		m.log = append(m.log, record{position, m.replica.Holdings().Member.Incarnation})
	}
	return nil
}

// describe says what a machine is doing, and how many acked records it serves without.
func (w *world) describe(m *machine) string {
	r := m.replica
	switch {
	case m.exit != nil:
		return "has exited: " + m.exit.Error()
	case r == nil:
		return "is down"
	case r.InSync():
		return fmt.Sprintf("is the backup, at record %d", m.last().Seq)
	case !r.Leading():
		return "waits for " + r.Follower.WaitsFor()
	}
	text := fmt.Sprintf("leads, at record %d with %d stable", m.last().Seq, r.Stable())
	missing := 0
	for acked := range w.acked {
		if !slices.Contains(m.log, acked) {
			missing++
		}
	}
	if missing > 0 {
		text += fmt.Sprintf(", WITHOUT %d ACKED RECORDS", missing)
	}
	if trouble := r.Leader().PeerTrouble(); trouble != "" {
		text += "; " + trouble
	}
	if trouble := r.Calls.WitnessTrouble(); trouble != nil {
		text += "; " + trouble.Error()
	}
	return text
}
