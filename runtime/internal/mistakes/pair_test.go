package mistakes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
)

func TestAnOldFolderIsPutBack(t *testing.T) {
	for _, mode := range []string{"--sync=false", "--sync=true"} {
		t.Run(mode, func(t *testing.T) {
			s := newSite(t)
			a, b := s.startPair(mode)
			a.write(50)
			old := s.copyOf(b.dir)
			a.write(200)
			a.stop()
			b.stop()
			s.putBack(old, b.dir)
			a.start()
			b.start()
			s.followAdvice(a, b).expectWrites(250)
		})
	}
}

func TestAnOldWitnessIsPutBack(t *testing.T) {
	s := newSite(t)
	a, b := s.startPair()
	a.write(50)
	old := s.copyOf(s.witness())
	b.stop()
	a.write(100)
	a.stop()
	s.putBack(old, s.witness())
	b.start()
	b.settle()
	for range 2 {
		a.stop()
		a.start()
		a.settle()
	}
	s.followAdvice(a, b).expectWrites(150)
}

func TestAPrimaryIsCloned(t *testing.T) {
	s := newSite(t)
	a, b := s.startPair()
	b.stop()
	a.write(50)
	clone := s.newNode("clone", a.flags...)
	s.putBack(a.dir, clone.dir)
	clone.start()
	clone.expectNotToLead()
	clone.awaitLog("this folder is a copy of that of the node at " + a.listen)
	a.expectWrites(50)
}

func TestThePrimarysJournalHasABadBit(t *testing.T) {
	s := newSite(t)
	a, b := s.startPair()
	a.write(200)
	b.stop()
	a.stop()
	a.flipBit(5)
	a.start()
	b.start()
	a.settle()
	if a.Exited() { // with advice that has not heard the peer
		a.start(forceFlag.FindString(a.log.String()))
	}
	s.followAdvice(a, b).expectWrites(200)
}

func TestTheNodeThatIsBehindIsForced(t *testing.T) {
	s := newSite(t)
	a, b := s.startPair()
	a.write(50)
	b.stop()
	a.write(100)
	a.stop()
	b.start()
	b.awaitLog("--force-lead=")
	advised := forceFlag.FindString(b.log.String())
	b.stop()
	b.start(advised)
	b.write(10)

	a.start()
	s.await("a's decision", func() bool { return a.status().Role == admin.Backup || a.said("Only this node has") })
	if a.status().Role == admin.Backup {
		t.Fatal("a has been overwritten, though it had 100 acked writes that b lacks")
	}
	s.await("b to report it", func() bool { return strings.Contains(b.status().PeerTrouble, "Only the peer has") })

	b.stop()
	s.await("the flag for a", func() bool { return strings.Contains(a.status().WaitsFor, "The peer does not answer") })
	advised = forceFlag.FindString(a.status().WaitsFor)
	a.stop()
	a.start(advised)
	a.expectWrites(150)
}

func TestAnEmptyNodeStartsWhileItsPeerIsDownAndTheWitnessIsLost(t *testing.T) {
	s := newSite(t)
	a, b := s.startPair()
	a.write(50)
	b.stop()
	a.stop()
	must(t, os.RemoveAll(b.dir))
	must(t, os.RemoveAll(s.witness()))
	b.start()
	b.expectNotToLead()
	a.start()
	s.followAdvice(a, b).expectWrites(50)
}

func TestAnEmptyNodeStartsBeforeOneThatRanAlone(t *testing.T) {
	s := newSite(t)
	a, b := s.newPair()
	a.start("--peer=")
	a.write(50)
	a.stop()
	b.start()
	b.expectNotToLead()
	a.start()
	primary, _ := s.awaitPair(a, b)
	primary.expectWrites(50)
}

func TestAnEmptyNodeStartsBeforeARestoredOne(t *testing.T) {
	s := newSite(t)
	lost := s.newNode("lost")
	lost.start()
	lost.write(50)
	lost.stop()
	path := filepath.Join(t.TempDir(), "backup")
	_, err := backup.Create(s.ctx, path, lost.dir, "")
	must(t, err)
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()

	a, b := s.newPair()
	b.start()
	b.expectNotToLead()
	_, err = backup.Restore(s.ctx, file, path, a.dir, "")
	must(t, err)
	a.start()
	primary, _ := s.awaitPair(a, b)
	primary.expectWrites(50)
}

func TestAnEmptyNodeStartsWithAWitnessOfItsOwn(t *testing.T) {
	s := newSite(t)
	a, b := s.startPair()
	a.write(50)
	b.stop()
	a.stop()
	b.dir = filepath.Join(t.TempDir(), "b")
	b.start()
	b.expectNotToLead()
	a.start()
	a.expectWrites(50)
	b.awaitLog("the same --witness")
	b.expectNotToLead()
}
