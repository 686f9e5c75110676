package sim

import (
	"errors"
	"hash/crc32"
	"io"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// onlooker follows one machine's folder, as another process there would.
type onlooker struct {
	*machine
	seen   map[uint64]uint32 // the checksum of each record that either onlooker has been given
	files  vfs.FS
	folder *replay.Folder
	reader *replay.Reader
	hashes int // how many it has compared with the node's
}

func (o *onlooker) look() {
	err := o.catchUp()
	if err != nil {
		o.reader = nil
	}
	if err != nil && !errors.Is(err, journal.ErrGone) && !o.flipped {
		o.failf("reading the folder of %s: %v", o.name, err)
	}
}

func (o *onlooker) catchUp() (err error) {
	if self, err := datadir.ReadFolder(o.disk, o.config.Dir); err != nil || self.Cluster == "" {
		return nil //nolint:nilerr // the node has yet to make its folder
	}
	if o.reader == nil || o.files != o.disk {
		if o.folder, err = replay.Open(o.disk, o.config.Dir); err != nil {
			return err
		}
		o.files = o.disk
		o.reader, err = o.folder.Read(o.folder.First())
	} else {
		err = o.folder.Refresh()
	}
	for status := o.status(); err == nil; {
		var record journal.Record
		if record, err = o.reader.Next(nil); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			o.compare(record, status.HashRecord, status.Hash)
		}
	}
	return err
}

func (o *onlooker) compare(record journal.Record, hashRecord, hash uint64) {
	sum := crc32.ChecksumIEEE(o.reader.Stored())
	if earlier, seen := o.seen[record.Seq]; seen && earlier != sum {
		o.failf("record %d was read as stable, and %s now has another", record.Seq, o.name)
	}
	if o.seen[record.Seq] = sum; record.Seq == hashRecord {
		if o.hashes++; o.reader.State.Hash() != hash {
			o.failf("the state read from %s at record %d is not the node's", o.name, record.Seq)
		}
	}
}

func TestAReaderBesideANodeIsGivenOnlyWhatLasts(t *testing.T) {
	hashes := 0
	for seed := range uint64(30) {
		c := newCluster(seed, nil)
		seen := map[uint64]uint32{}
		onlookers := []*onlooker{{machine: c.pair[0], seen: seen}, {machine: c.pair[1], seen: seen}}
		for _, o := range onlookers {
			var again func()
			pause := oneOf(c.world, 10*time.Millisecond, 300*time.Millisecond)
			again = func() {
				o.look()
				c.after(c.about(pause), again)
			}
			again()
		}
		for _, m := range c.machines() {
			m.start()
		}
		c.startTraffic(15 * time.Millisecond)
		c.wreakHavoc(4 * time.Second)
		c.settle()
		c.await("the last record's being readable", func() bool {
			for _, o := range onlookers {
				if !o.flipped && (o.reader == nil || o.reader.State.Position.Seq != o.status().Record) {
					return false
				}
			}
			return true
		})
		if hashes += onlookers[0].hashes + onlookers[1].hashes; c.failure != nil {
			t.Fatalf("seed %d: %v", seed, c.failure)
		}
	}
	if hashes < 30 {
		t.Errorf("only %d hashes were compared", hashes)
	}
}
