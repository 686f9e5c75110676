package compat

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
	"github.com/tandem-platform/tandem/transport/client"
)

// Tellers whose keys are on each of two shards.
const (
	tellerOnFirst  = 2
	tellerOnSecond = 1
)

func bankUp(app.Effect, *tally.Carry) (string, error) { return "paid", nil }

func bankDown(app.Effect, *tally.Carry) (string, error) { return "", errors.New("the bank is down") }

// makeWires leaves two callers waiting on the first shard. One waits for an effect that
// keeps failing, and the other for a message that the second shard cannot be reached to take.
func makeWires(t *testing.T, dir string) {
	w := newWorldOf(t, "wirer-without-bank")
	addresses := w.addresses(4)
	layout := addresses[0] + "/" + addresses[1]
	first := w.startShard(t.TempDir(), 0, addresses[0], layout)
	caller, err := tally.Wires.Connect(w.ctx, first.listen, client.Options{OneShard: true})
	must(t, err)
	defer caller.Close()
	ctx, hangUp := context.WithCancel(w.ctx)
	var calls sync.WaitGroup
	for key, wire := range map[string]*tally.Wire{
		"near": {Giver: tellerOnFirst, Taker: tellerOnFirst, Number: 1},
		"far":  {Giver: tellerOnFirst, Taker: tellerOnSecond, Number: 2},
	} {
		calls.Go(func() { _, _ = caller.WithKey(key).Wire(ctx, wire) }) // it ends with hangUp
	}
	defer calls.Wait()
	defer hangUp()
	first.await(func(s admin.Status) bool { return s.WaitingCallers == 2 && s.Effects == 1 })
	first.snapshot()
	second := w.startShard(t.TempDir(), 1, addresses[2], layout)
	w.backUp(filepath.Join(dir, "wires.backup"), first, second)

	// The first shard is also kept as a folder that has been restored, and has run.
	data := restore(t, filepath.Join(dir, "wires.backup"))[0]
	n := w.startShard(data, 0, addresses[2], addresses[2]+"/"+addresses[3])
	n.snapshot()
	must(t, n.Stop())
	must(t, os.CopyFS(filepath.Join(dir, "wires"), os.DirFS(data)))
}

func TestAnOldSystemsBackupFinishesItsWork(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		w := newWorldOf(t, "wirer")
		shards, layout := w.startRestored(filepath.Join(dir, "wires.backup"))
		totals, err := tally.Totals.Subscribe(w.ctx, layout, client.Options{})
		must(t, err)
		defer totals.Close()
		var landed []uint64
		for range 2 {
			m, err := totals.Next(w.ctx)
			must(t, err)
			landed = append(landed, m.(*tally.Landed).Number)
		}
		slices.Sort(landed)
		if !slices.Equal(landed, []uint64{1, 2}) {
			t.Errorf("the wires %v have landed, want 1 and 2", landed)
		}
		for _, n := range shards {
			s := n.await(func(s admin.Status) bool { return s.Effects == 0 && s.WaitingCallers == 0 })
			if s.DeadLettersWaiting != 0 {
				t.Errorf("shard %d has %d dead letters", s.Shard, s.DeadLettersWaiting)
			}
		}
	})
}

// A node would find the callers past their deadlines, so the test reads them as of the journal's own time.
func TestOldCallersStillWait(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		e := load(t, new(tally.Wirer).Bind(), filepath.Join(dir, "wires"))
		tables := e.State().Builtin
		then := e.LastTime().UnixNano()
		tickets := map[string]string{}
		for _, key := range []string{"wires/near", "wires/far"} {
			reply, _ := tables.Replies.Get(key, then)
			waiter, _ := tables.Waiters.All().Get(reply.Payload)
			left := time.Duration(waiter.Deadline - then)
			if reply.Outcome != frame.Deferred || waiter.Key != key || left > time.Hour || left < time.Hour-patience {
				t.Errorf("%s: the reply is %+v, and the waiter %+v has %v left of its hour", key, reply, waiter, left)
			}
			tickets[key] = reply.Payload
		}

		var carried []tally.Carry
		for _, effect := range tables.Effects.From(tally.TypeOfCarry, 0) {
			var carry tally.Carry
			must(t, carry.Decode([]byte(effect.Payload)))
			carried = append(carried, carry)
			if effect.Attempts == 0 || effect.StartedAt > then || time.Duration(then-effect.StartedAt) > patience {
				t.Errorf("at %d, the effect is %+v", then, effect)
			}
		}
		if len(carried) != 1 || carried[0].Ticket != tickets["wires/near"] {
			t.Errorf("the effects are %+v; want one, with the near ticket of %v", carried, tickets)
		}
	})
}

func TestAnOldRestoredFolderKnowsItsOriginals(t *testing.T) {
	releasesSince(t, "v0.2.0", func(t *testing.T, dir string) {
		data := filepath.Join(dir, "wires")
		note, err := restored.ReadNote(vfs.OS{}, data)
		must(t, err)
		if len(note.Successors) != 2 || !note.IsSibling(note.Cluster) {
			t.Errorf("the note is %+v", note)
		}
		origin := load(t, new(tally.Wirer).Bind(), data).State().Builtin.Origin()
		if origin.Cluster != note.Cluster || len(origin.Successors) != 2 || len(origin.OldAddresses) != 2 || !origin.MayBeCopy() {
			t.Errorf("the note is %+v, and the state has %+v", note, origin)
		}
	})
}
