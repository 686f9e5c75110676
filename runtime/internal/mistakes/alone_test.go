package mistakes

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// A power cut can set the marks back, since they are seldom fsynced.
func TestALoneNodeHasABadBitAfterAPowerCut(t *testing.T) {
	s := newSite(t)
	n := s.newNode("alone")
	n.start()
	n.write(1)
	marks, err := os.ReadFile(n.journalFile("marks"))
	must(t, err)
	n.write(299)
	n.Kill()
	must(t, os.WriteFile(n.journalFile("marks"), marks, 0o666))
	n.flipBit(1)
	segment := n.journalFile("*.log")
	damaged, err := os.ReadFile(segment)
	must(t, err)

	n.start()
	n.expectNotToLead()
	n.awaitLog(segment + " is damaged at offset")

	n.start(forceFlag.FindString(n.log.String()))
	if served := n.write(1); served == 0 || served > 40 {
		t.Errorf("it serves %d writes, and about 30 came before the damage", served)
	}
	asides := n.status().SetAside
	if len(asides) != 1 {
		t.Fatalf("it has set aside %q", asides)
	}
	within, err := filepath.Rel(n.dir, segment)
	must(t, err)
	kept, err := os.ReadFile(filepath.Join(asides[0], within))
	if err != nil || !bytes.Equal(kept, damaged) {
		t.Errorf("the damaged segment had %d bytes; it has kept %d others, with error %v", len(damaged), len(kept), err)
	}
}

func TestALoneNodeHasLostTheEndOfItsJournal(t *testing.T) {
	s := newSite(t)
	n := s.newNode("alone")
	for range 2 { // each start begins a segment
		n.start()
		n.write(100)
		n.Kill()
	}
	must(t, os.Remove(n.journalFile("marks")))
	must(t, os.Remove(n.journalFile("*.log")))
	n.start()
	n.expectNotToLead()
	n.awaitLog("The journal had reached at least record")
}
