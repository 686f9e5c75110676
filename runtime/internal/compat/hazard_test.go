package compat

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
)

// startHazard runs the node in a world of its own, which ends if the node dies.
func startHazard(t *testing.T, dir string) (*world, node) {
	w := newWorldOf(t, "hazard")
	n := w.start(filepath.Join(dir, "hazard"), w.addresses(1)[0])
	n.await(isPrimary)
	return w, n
}

// sendPoison sends the same message each time, whose handler ends the process.
func sendPoison(w *world, n node) error {
	sender, err := hazard.Work.Dial(w.ctx, n.listen, client.Options{Name: "poisoner"})
	must(w.t, err)
	sender.Resume()
	must(w.t, sender.Send(w.ctx, &hazard.Count{Harm: hazard.HarmExit}))
	return sender.Close(w.ctx)
}

// makeDeaths has one message end two processes. A third start records the second death.
func makeDeaths(t *testing.T, dir string) {
	for range 2 {
		if sendPoison(startHazard(t, dir)) == nil {
			t.Fatal("the node has outlived the poison")
		}
	}
	_, n := startHazard(t, dir)
	must(t, n.Stop())
}

func TestOldDeathsStillConvictTheirMessage(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		w, n := startHazard(t, dir)
		must(t, sendPoison(w, n))
		var causes []string
		must(t, n.admin.DeadLetters(w.ctx, func(letter admin.DeadLetter) error {
			causes = append(causes, letter.Cause)
			return nil
		}))
		if len(causes) != 1 || !strings.Contains(causes[0], "ended the process more than once") {
			t.Errorf("the dead letters' causes are %q", causes)
		}
	})
}

// openSpool opens a spool, and adds some messages to it.
func openSpool(w *world, address, spool string, messages int) interface{ Close(context.Context) error } {
	sender, err := hazard.Work.Dial(w.ctx, address, client.Options{Name: "till", Spool: spool})
	must(w.t, err)
	for range messages {
		must(w.t, sender.Send(w.ctx, &hazard.Publish{Latest: true}))
	}
	must(w.t, sender.Sync(w.ctx))
	return sender
}

// makeSpool leaves a spool with three runs: one message that has been acked, two that
// the app has but the spool does not know to be acked, and four that were never sent.
func makeSpool(t *testing.T, dir string) {
	w, n := startHazard(t, dir)
	spool := filepath.Join(dir, "spool")
	nowhere := w.addresses(1)[0]
	ended, end := context.WithCancel(w.ctx)
	end()
	must(t, openSpool(w, n.listen, spool, 1).Close(w.ctx))
	_ = openSpool(w, nowhere, spool, 2).Close(ended) // it reports the messages that stay
	clone := t.TempDir()
	must(t, os.CopyFS(clone, os.DirFS(spool)))
	must(t, openSpool(w, n.listen, clone, 0).Close(w.ctx))
	_ = openSpool(w, nowhere, spool, 4).Close(ended)
	must(t, n.Stop())
}

func TestAnOldSpoolDeliversEachMessageOnce(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		w, n := startHazard(t, dir)
		before := n.await(isPrimary).OutboxMessages["latest"]
		must(t, openSpool(w, n.listen, filepath.Join(dir, "spool"), 0).Close(w.ctx))
		after := n.await(isPrimary).OutboxMessages["latest"]
		if before != 3 || after != 7 {
			t.Errorf("the app had handled %d messages, and now %d; want 3 and 7", before, after)
		}
	})
}
