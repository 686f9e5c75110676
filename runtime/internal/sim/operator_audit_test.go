package sim

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/txn"
	"github.com/tandem-platform/tandem/transport"
)

// Each write stores its own name, so it can be found in a file without Tandem's help.
var writePattern = regexp.MustCompile(`<write \d+>`)

// A warning with one of these has told the operator that acked writes may not be served.
var lossReports = []string{"may have been acked", "older copy", "copy of", "leading by force", "set aside", "damaged", "another cluster", "leads too", "Put back"}

type writes map[string]bool

// without returns the writes that are in no other set, in order.
func (w writes) without(others ...writes) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w)), func(name string) bool {
		return slices.ContainsFunc(others, func(other writes) bool { return other[name] })
	})
}

// audit follows what becomes of each acked write.
type audit struct {
	run  *operated
	made int

	acked      writes
	destroyed  writes // the operator, or a power cut, has left them on no disk
	unpromised writes // a machine lost its power before it had fsynced them, as the default mode allows
	givenUp    writes // they are not served, and that has been reported

	serving map[*machine]bool
	read    []string // the advice that the operator has read in this episode

	// These last until the pair is healthy again.
	blind        bool // a node may lead without some writes, since it was forced or cannot know
	untold       bool // nor can any node report it
	witnessMoved bool
	outOfSight   []string // writes that no machine had when the register and a folder were equally old
	oldCopy      *machine
	cloneServed  bool
}

func newAudit(run *operated) audit {
	return audit{run: run, acked: writes{}, destroyed: writes{}, givenUp: writes{}, unpromised: writes{}, serving: map[*machine]bool{}}
}

func (a *audit) enterBlindSpot(why string) {
	a.run.tracef("audit: %s", why)
	a.blind = true
}

// noteOldCopy finds the blind spot in which both folders are put back within one epoch.
func (a *audit) noteOldCopy(m *machine) {
	if a.oldCopy == a.run.other(m) {
		a.enterBlindSpot("both folders were put back within one epoch")
	}
	a.oldCopy = m
}

// noteEquallyOld enters a blind spot. A write that is then only in a folder that
// has been moved away, such as a clone's, has left no trace that a node could report.
func (a *audit) noteEquallyOld() {
	a.enterBlindSpot("the register and a folder are equally old")
	a.outOfSight = a.acked.without(a.onMachines())
}

// watch is called after each of a node's steps. One that begins to serve must have every acked write.
func (a *audit) watch(m *machine) {
	serving := m.node.Role() == admin.Primary
	began := serving && !a.serving[m] // a node's first step never serves
	a.serving[m] = serving
	a.cloneServed = a.cloneServed || serving && m == a.run.spare
	if !began || a.blind {
		return
	}
	missing := a.acked.without(a.served(m), a.givenUp, a.unpromised)
	switch {
	case m.said("leading by force"):
		a.enterBlindSpot("a node leads by force")
	case len(missing) > 0:
		a.run.failf("%s leads unforced without %d acked writes, such as %s", m.name, len(missing), missing[0])
	}
}

func (a *audit) served(m *machine) writes {
	var tx txn.Tx
	txn.Begin(&tx, a.run.states[m], time.Time{})
	defer txn.End(&tx)
	served := writes{}
	if account, found := ledger.State((*app.Tx)(&tx)).Accounts().Get(0); found {
		for _, note := range account.Notes().All() {
			served[note.Text()] = true
		}
	}
	return served
}

// excusing does something that may destroy writes. Nothing else may have.
func (a *audit) excusing(harm func()) {
	before := a.checkDisks()
	harm()
	for _, name := range before.without(a.onDisks()) {
		a.destroyed[name] = true // its ack may be on its way
	}
}

// cutPower is excusing for a power cut. In the default mode, that may lose what a pair has yet to fsync.
func (a *audit) cutPower(m *machine) {
	if v := a.run.witness.value; v.HasBackup() && !v.Sync || a.run.witness.inFlight > 0 {
		written, synced := writes{}, writes{}
		written.addFrom(m.disk)
		synced.addFrom(m.disk.Synced())
		for _, name := range written.without(synced) {
			a.unpromised[name] = true
		}
	}
	a.excusing(m.cutPower)
}

func (a *audit) checkDisks() (found writes) {
	found = a.onDisks()
	if lost := a.acked.without(found, a.destroyed); len(lost) > 0 {
		a.run.failf("%d acked writes, such as %s, are on no disk, and the operator has not destroyed them", len(lost), lost[0])
	}
	return found
}

func (a *audit) onMachines() writes {
	found := writes{}
	for _, m := range a.run.machines() {
		found.addFrom(m.disk)
	}
	return found
}

func (a *audit) onDisks() writes {
	found := a.onMachines()
	for _, disk := range a.run.shelf {
		found.addFrom(disk)
	}
	return found
}

// addFrom adds the writes in a disk's whole blocks, but for a generation whose snapshot is still to come.
func (w writes) addFrom(disk *vfstest.Disk) {
	files, whole := disk.Files(), map[string]bool{}
	for name := range files {
		if strings.HasSuffix(name, ".snap") {
			whole[filepath.Dir(name)] = true
		}
	}
	for name := range files {
		if !whole[filepath.Dir(name)] || !strings.HasSuffix(name, ".snap") && !strings.HasSuffix(name, ".log") {
			continue
		}
		for rest := disk.Content(name); len(rest) > 0; {
			b, err := block.Parse(rest, journal.MaxBlockBytes)
			if err != nil {
				rest = rest[1:]
				continue
			}
			for _, write := range writePattern.FindAll(b, -1) {
				w[string(write)] = true
			}
			rest = rest[len(b):]
		}
	}
}

// conclude checks a pair that is healthy again.
func (a *audit) conclude(primary *machine) {
	a.checkDisks()
	missing := a.acked.without(a.served(primary), a.givenUp)
	kept := slices.DeleteFunc(slices.Clone(missing), func(name string) bool {
		// A folder that is put back within one epoch passes for one that has lost its unsynced tail too.
		return a.destroyed[name] || a.oldCopy != nil && a.unpromised[name] || slices.Contains(a.outOfSight, name)
	})
	traceless := a.untold || a.cloneServed && a.witnessMoved // only the register knew of the clone
	if len(kept) > 0 && !traceless && !a.lossWasReported() {
		a.run.failf("%d acked writes, such as %s, are not served, and nobody has been told", len(kept), kept[0])
	}
	for _, name := range missing {
		a.givenUp[name] = true
	}
	a.blind = false
	a.untold = false
	a.oldCopy = nil
	a.cloneServed = false
	a.witnessMoved = false
	a.outOfSight = nil
	a.read = nil
	for _, m := range a.run.machines() {
		m.logged = nil
	}
}

func (a *audit) lossWasReported() bool {
	said := a.read
	for _, m := range a.run.machines() {
		said = slices.Concat(said, m.logged)
	}
	all := strings.Join(said, "\n")
	return slices.ContainsFunc(lossReports, func(report string) bool { return strings.Contains(all, report) })
}

// writer makes one write at a time, at whichever node will take it.
type writer struct {
	*client
	audit   *audit
	request frame.Request
	name    string // of the write under way
	written bool
	dueAt   time.Duration
}

func newWriter(o *operated, name string) *writer {
	w := &writer{audit: &o.audit}
	w.client = newLedgerClient(o.network, name, frame.Hello{Mode: frame.Call, Channel: "orders"}, w, "a", "b", "c")
	return w
}

func (w *writer) welcomed(frame.Welcome) { w.written = false }

func (w *writer) speak(out []byte) []byte {
	if w.written || w.now < w.dueAt {
		return out
	}
	w.audit.made++
	w.name = fmt.Sprintf("<write %d>", w.audit.made)
	w.written = true
	order := ledger.Order{Action: ledger.ActionNote, Amount: int64(w.audit.made), Padding: w.name}
	w.request = frame.Request{ID: uint64(w.audit.made), Message: transport.Message{Type: ledger.TypeOfOrder, Payload: order.AppendTo(nil)}}
	return w.request.AppendTo(out)
}

func (w *writer) received(b block.Block) error {
	reply, err := frame.ParseReply(b)
	if err != nil {
		return err
	} else if reply.ID != w.request.ID || reply.Outcome != frame.Done {
		w.failf("%s was answered with %+v", w.name, reply)
	}
	w.audit.acked[w.name] = true
	w.written = false
	pause := w.about(40 * time.Millisecond)
	w.dueAt = w.now + pause
	w.after(pause, w.wake)
	return nil
}
