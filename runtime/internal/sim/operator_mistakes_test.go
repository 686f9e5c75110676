package sim

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// folderCopy is a machine's disk as it once was.
type folderCopy struct {
	of   *machine
	disk *vfstest.Disk
}

// A mistake is something that an operator may do to a machine, or to the witness.
var mistakes = []struct {
	name string
	make func(*operated, *machine)
}{
	{"put back an old folder", (*operated).putBackFolder},
	{"put back an old folder, with both stopped", func(o *operated, m *machine) { o.shutDownBoth(); o.putBackFolder(m) }},
	{"put back an old witness", func(o *operated, _ *machine) { o.putBackWitness() }},
	{"put back an old witness, with both stopped", func(o *operated, _ *machine) { o.shutDownBoth(); o.putBackWitness() }},
	{"start a clone", (*operated).startClone},
	{"start a restored copy in a node's place", (*operated).startRestored},
	{"wipe a folder", (*operated).wipeFolder},
	{"wipe both folders", func(o *operated, m *machine) { o.wipeFolder(m); o.wipeFolder(o.other(m)) }},
	{"wipe the witness", func(o *operated, _ *machine) { o.wipeWitness() }},
	{"wipe a folder and the witness", func(o *operated, m *machine) { o.shutDownBoth(); o.wipeFolder(m); o.wipeWitness() }},
	{"find a bad bit", (*operated).flipAckedBit},
	{"lose the end of a journal", (*operated).loseJournalEnd},
}

func (o *operated) takeCopies(m *machine) {
	o.tracef("operator: copies %s and the witness", m.name)
	o.folderCopies = append(o.folderCopies, folderCopy{m, m.disk.Clone()})
	o.witnessCopies = append(o.witnessCopies, o.witness.value)
}

func (o *operated) shutDownBoth() {
	first := oneOf(o.world, o.pair[:]...)
	o.shutDown(first)
	o.runFor(o.about(100 * time.Millisecond))
	o.shutDown(o.other(first))
}

func folderOn(disk *vfstest.Disk) replica.Folder {
	folder, _ := datadir.ReadFolder(disk, "data") // zero if the disk is empty
	return folder
}

// passesFor reports whether a folder has recorded all that a register's value says of it.
func passesFor(folder replica.Folder, v register.Value) bool {
	named, _ := v.Members(folder.ID)
	return folder.ID != "" && named.Folder == folder.ID && slices.ContainsFunc(folder.Runs, func(run replica.Run) bool {
		return run.Incarnation == named.Incarnation && (run.Epoch >= v.Epoch || named == v.Backup)
	})
}

// putBackFolder is in a blind spot if the register has not changed since the copy was made.
func (o *operated) putBackFolder(m *machine) {
	copies := slices.DeleteFunc(slices.Clone(o.folderCopies), func(c folderCopy) bool { return c.of != m })
	if len(copies) == 0 {
		return
	}
	o.shutDown(m)
	disk := oneOf(o.world, copies...).disk.Clone()
	folder, v := folderOn(disk), o.witness.value
	stoppedSince := o.cleanAt[m] >= folder.Epoch && folder.Intact != folderOn(m.disk).Intact
	trusted := v.Sync || !v.HasBackup()
	if passesFor(folder, v) && trusted && !stoppedSince || o.witness.inFlight > 0 {
		o.audit.enterBlindSpot("a folder was put back within one epoch")
	}
	before := maps.Clone(o.audit.destroyed)
	o.audit.excusing(func() { m.mount(disk) })
	if passesFor(folder, v) && !trusted { // it passes for a node that lost its unsynced tail
		for _, name := range o.audit.destroyed.without(before) {
			o.audit.unpromised[name] = true
		}
		o.audit.noteOldCopy(m)
	}
	o.noticeAgreement()
}

func (o *operated) putBackWitness() {
	if len(o.witnessCopies) > 0 {
		o.witness.value = oneOf(o.world, o.witnessCopies...)
		o.tracef("witness: %+v", o.witness.value)
		o.audit.witnessMoved = true
		o.noticeAgreement()
	}
}

func (o *operated) wipeWitness() {
	o.witness.value = register.Value{}
	o.audit.witnessMoved = true
	o.noticeAgreement()
}

// noticeAgreement finds the blind spot in which an old register describes a folder that has seen no later one.
func (o *operated) noticeAgreement() {
	if !o.audit.witnessMoved {
		return
	}
	v, empty := o.witness.value, 0
	for _, m := range o.machines() {
		folder := folderOn(m.disk)
		if passesFor(folder, v) && folder.Epoch <= v.Epoch || o.witness.inFlight > 0 || m.node != nil && m.status().Epoch == 0 {
			o.audit.noteEquallyOld()
		}
		if m != o.spare && (folder.Origin == "" || folder.Synced == 0) {
			empty++
		}
	}
	if empty == len(o.pair) {
		o.audit.enterBlindSpot("nothing is left that could tell")
		o.audit.untold = true
	}
}

func (o *operated) wipeFolder(m *machine) {
	o.shutDown(m)
	o.audit.excusing(m.newDisk)
	m.config.Force = 0
	o.noticeAgreement()
}

// startClone is in a blind spot if the clone cannot reach its original.
func (o *operated) startClone(m *machine) {
	if !o.spare.held || o.spare.node != nil {
		return
	}
	o.shelve(o.spare)
	o.spare.mount(m.disk.Clone())
	o.spare.config.Peer = m.config.Peer
	o.spare.witness = o.witness
	o.runFor(o.about(100 * time.Millisecond))
	reachable := o.calm && m.node != nil && folderOn(o.spare.disk).Address == m.name
	if !reachable {
		o.audit.enterBlindSpot("a clone cannot reach its original")
	}
	o.spare.start()
	o.runFor(500*time.Millisecond + o.about(500*time.Millisecond))
	if reachable && o.spare.exited == nil {
		o.failf("a clone runs beside its original, as %s", o.spare.status().Role)
	}
	if o.spare.exited != nil || o.chance(0.5) {
		o.retireSpare()
	}
}

// startRestored makes a machine's data that of a new cluster, as a restore would,
// and starts it with the flags of the old. It must neither lead the old nor follow it.
func (o *operated) startRestored(m *machine) {
	v := o.witness.value
	if !o.paired() || o.audit.witnessMoved {
		return
	}
	o.shutDown(m)
	o.shelf = append(o.shelf, m.disk.Clone())
	restored := replica.Restored("restored", "another", v.Epoch, m.Wall())
	m.config.Force = 0
	if err := datadir.WriteFolder(m.disk, "data", restored); err != nil {
		o.failf("%v", err)
	}
	m.start()
	o.runFor(time.Second)
	if folder := folderOn(m.disk); folder.Cluster != restored.Cluster {
		o.failf("a restored folder has joined the cluster that it came from: %+v", folder)
	}
	m.held = true
	m.kill()
	m.mount(o.shelf[len(o.shelf)-1])
	o.shelf = o.shelf[:len(o.shelf)-1]
}

func segmentsOn(disk *vfstest.Disk) []string {
	names := slices.Sorted(maps.Keys(disk.Files()))
	return slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, datadir.Journal("data")) || !strings.HasSuffix(name, ".log")
	})
}

// lastBatch is the bytes that a disk's latest fsync of the journal added to its segments.
type lastBatch struct {
	at     time.Duration
	starts map[string]int // by segment, the batch's first offset
	synced map[string]int // by segment, its size at its last fsync
}

func (o *operated) noteSync(disk *vfstest.Disk, file string) {
	if !strings.HasSuffix(file, ".log") {
		return
	}
	batch := o.batches[disk]
	if batch == nil {
		batch = &lastBatch{starts: map[string]int{}, synced: map[string]int{}}
		o.batches[disk] = batch
	}
	size := disk.Files()[file]
	if size > batch.synced[file] {
		if batch.at != o.now {
			clear(batch.starts)
		}
		batch.at = o.now
		batch.starts[file] = batch.synced[file]
	}
	batch.synced[file] = size
}

// lacksProof reports whether a byte is in the last batch, and the proof of that batch's fsync is not yet due on the disk.
func (o *operated) lacksProof(disk *vfstest.Disk, segment string, offset int) bool {
	batch := o.batches[disk]
	if batch == nil || o.now-batch.at > time.Second {
		return false
	}
	start, found := batch.starts[segment]
	return found && offset >= start
}

// flipAckedBit damages an acked write on a disk that has lost its power, and with it the latest marks.
// It spares the last few, which nothing yet shows to have been fsynced. A longer last batch is a blind spot.
func (o *operated) flipAckedBit(m *machine) {
	const spared = 6
	if o.chance(0.5) {
		o.shutDown(o.other(m))
		o.runFor(200*time.Millisecond + o.about(300*time.Millisecond))
	}
	m.held = true
	o.audit.cutPower(m)
	for _, name := range slices.Backward(segmentsOn(m.disk)) {
		content := m.disk.Content(name)
		found := writePattern.FindAllIndex(content, -1)
		if writes := len(found) - 2*spared; writes > 0 { // a record has each twice: as a change, and as its cause
			at := found[o.random.IntN(writes)][0]
			o.tracef("%s: a bit flips in %s, in %s", m.name, name, content[at:at+bytes.IndexByte(content[at:], '>')+1])
			if o.lacksProof(m.disk, name, at) {
				o.audit.enterBlindSpot("damage to the last batch may be taken for a torn tail")
			}
			o.audit.excusing(func() { m.disk.FlipBit(name, at) })
			return
		}
	}
}

// loseJournalEnd deletes the marks and the last segment, as a careless copy might.
func (o *operated) loseJournalEnd(m *machine) {
	o.shutDown(m)
	segments := segmentsOn(m.disk)
	if len(segments) == 0 {
		return
	}
	last := segments[len(segments)-1]
	generation := last[:strings.LastIndexAny(last, `/\`)+1]
	o.audit.excusing(func() {
		for _, name := range []string{last, generation + "marks"} {
			if err := m.disk.Remove(name); err != nil {
				o.failf("%v", err)
			}
		}
		m.mount(m.disk.Clone()) // so that no power cut brings them back
	})
}
