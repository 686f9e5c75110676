package spooling

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/journal/spool"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/backup"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport/client"
)

func TestSpool(t *testing.T) {
	program := launchtest.Build(t, "../../../internal/testapps/tally/node")
	// They mostly wait, so all run at once, and not only one for each processor.
	var running sync.WaitGroup
	defer running.Wait()
	for name, test := range map[string]func(*world){
		"an outage at the start":                outageAtStart,
		"a failover and reshards":               failoverAndReshards,
		"a used name and a wiped folder":        usedNameAndWipedFolder,
		"an old copy is put back":               oldCopy,
		"two copies run at once":                twoCopies,
		"a copy older than the app's memory":    forgottenCopy,
		"a program that resumes":                resumingProgram,
		"a restored app":                        restoredApp,
		"a replaced app":                        replacedApp,
		"a full spool":                          fullSpool,
		"a refusal keeps the messages":          refusal,
		"mistakes in the options are explained": wrongOptions,
	} {
		running.Go(func() { t.Run(name, func(t *testing.T) { test(newWorld(t, program)) }) })
	}
}

func outageAtStart(w *world) {
	w.startNode()
	w.node.Kill()
	dir := w.newSpool()
	w.spoolOffline(dir, 0, 100)
	w.spoolOffline(dir, 100, 200)
	var acked atomic.Uint64
	options := w.options(dir)
	options.OnAck = acked.Store
	sender := w.dialWith(w.app, options)
	w.send(sender, 200, 300)
	w.must(sender.Sync(w.ctx))
	w.must(w.node.Start())
	w.must(sender.Flush(w.ctx))
	if acked.Load() != 300 {
		w.Errorf("OnAck has reported %d", acked.Load())
	}
	w.must(sender.Close(w.ctx))
	if !errors.Is(sender.Send(w.ctx, message(0)), client.ErrClosed) {
		w.Error("a closed sender takes messages")
	}
	w.expect(numbers(0, 300))
}

func failoverAndReshards(w *world) {
	shards, err := w.group.NewShards("keeper", w.TempDir(), 2, 1, w.program, "keeper", "--log-level=warn")
	w.must(err)
	w.must(shards.Start(w.ctx))
	w.app = shards[0].Addresses()
	w.startReading()
	dir := w.newSpool()
	w.deliver(dir, 0, 100)
	w.spoolOffline(dir, 100, 200)
	before := w.copyOf(dir)
	_, err = reshard.Run(w.ctx, shards.Addresses(), reshard.Options{})
	w.must(err)

	sender := w.dial(dir)
	var faults sync.WaitGroup
	var done atomic.Bool
	faults.Go(func() {
		defer done.Store(true)
		_, err = reshard.Run(w.ctx, shards[:2].Addresses(), reshard.Options{})
		if err != nil {
			return
		}
		var primary *launch.Node
		primary, _, err = shards[1].Roles(w.ctx)
		if err == nil {
			primary.Kill()
		}
	})
	end := 200
	for ; !done.Load() && end < 10_000; end += 5 {
		w.send(sender, end, end+5)
		w.must(sender.Sync(w.ctx))
	}
	faults.Wait()
	w.must(err)
	w.send(sender, end, end+100)
	w.must(sender.Close(w.ctx))
	w.deliver(before, end+100, end+200) // the marks have moved with the partitions
	w.expect(numbers(0, end+200))
}

func usedNameAndWipedFolder(w *world) {
	w.startNode()
	w.deliver("", 0, 100)
	dir := w.newSpool()
	w.deliver(dir, 100, 150)
	w.must(os.RemoveAll(dir))
	w.deliver(dir, 150, 170)
	w.deliver("", 170, 200)
	w.expect(numbers(0, 200))
}

func oldCopy(w *world) {
	w.startNode()
	dir := w.newSpool()
	w.deliver(dir, 0, 50)
	w.spoolOffline(dir, 50, 100)
	old := w.copyOf(dir)
	w.deliver(dir, 100, 200)
	w.deliver(dir, 200, 300)
	w.spoolOffline(old, 300, 350)
	w.deliver(old, 350, 400)
	w.expect(numbers(0, 400))
}

func twoCopies(w *world) {
	w.startNode()
	dir := w.newSpool()
	w.spoolOffline(dir, 0, 1000)
	senders := []tally.AddsSender{w.dial(w.copyOf(dir)), w.dial(dir)}
	for i, sender := range senders {
		w.send(sender, 1000+i, 1001+i) // to different accounts, since they have no order
	}
	for i, sender := range senders {
		w.must(sender.Flush(w.ctx))
		w.send(sender, 1002+i, 1003+i)
	}
	for _, sender := range senders {
		w.must(sender.Close(w.ctx))
	}
	w.expect(numbers(0, 1004))
}

// agree does as the error of a held delivery says, and waits until the messages are delivered.
func (w *world) agree(sender tally.AddsSender, held error) {
	path := regexp.MustCompile(`create the file (.*send-from-\d+)`).FindStringSubmatch(held.Error())
	w.must(os.WriteFile(path[1], nil, 0o600))
	w.must(launch.Await(w.ctx, "the delivery", sender.Flush))
}

func forgottenCopy(w *world) {
	w.startNode()
	dir := w.newSpool()
	w.spoolOffline(dir, 0, 1)
	neverConnected := w.copyOf(dir)
	w.deliver(dir, 1, 2)
	drained := w.copyOf(dir)
	w.spoolOffline(dir, 2, 3)
	withBacklog := w.copyOf(dir)
	const end = 2 * spool.MaxRuns
	for number := 3; number < end; number++ {
		w.deliver(dir, number, number+1)
	}
	if w.log.String() != "" {
		w.Errorf("the senders logged:\n%s", &w.log)
	}
	w.deliver(drained, end, end+1)
	w.expectError(w.dial(withBacklog).Flush(w.ctx), "this folder is an old copy")

	sender := w.dial(neverConnected)
	held := sender.Flush(w.ctx)
	w.expectError(held, "this folder is an old copy")
	w.agree(sender, held)
	w.expect(numbers(0, end+1), numbers(0, 1))
}

func resumingProgram(w *world) {
	w.startNode()
	run := func(dir string, want uint64, end int) {
		w.Helper()
		sender := w.dial(dir)
		from := sender.Resume()
		if from != want {
			w.Fatalf("Resume returned %d, want %d", from, want)
		}
		w.send(sender, int(from), end)
		w.must(sender.Close(w.ctx))
	}
	dir := w.newSpool()
	run("", 0, 100)
	run(dir, 0, 150)
	w.expectLog("passed over")
	old := w.copyOf(dir)
	run(dir, 150, 200)
	run(old, 150, 250)
	run(w.newSpool(), 0, 300)
	run("", 300, 350)
	w.expect(numbers(0, 350))
}

// replaceApp starts the node again on a folder that fill has made.
func (w *world) replaceApp(fill func(dir string)) {
	w.node.Kill()
	w.must(os.RemoveAll(w.node.Dir))
	fill(w.node.Dir)
	w.must(w.node.Start())
	w.must(w.node.Await(w.ctx, func(s admin.Status) bool { return s.Role == admin.Primary }))
}

func restoredApp(w *world) {
	w.startNode()
	sender := w.dial(w.newSpool())
	w.send(sender, 0, 100)
	w.must(sender.Flush(w.ctx))
	w.must(w.node.Stop())
	var saved bytes.Buffer
	_, err := backup.Write(w.ctx, &saved, w.node.Dir, "")
	w.must(err)
	w.must(w.node.Start())
	w.send(sender, 100, 200)
	w.must(sender.Flush(w.ctx))
	w.replaceApp(func(dir string) {
		w.send(sender, 200, 300)
		_, err = backup.Restore(w.ctx, &saved, "the backup", dir, "")
		w.must(err)
	})
	w.must(sender.Close(w.ctx))
	w.expectLog(`"the app has lost messages that it had acked" channel=adds from=101 to=200`)
	w.expect(numbers(0, 100), numbers(200, 300))
}

func replacedApp(w *world) {
	w.startNode()
	dir := w.newSpool()
	sender := w.dial(dir)
	w.send(sender, 0, 100)
	w.must(sender.Flush(w.ctx))
	w.replaceApp(func(string) { w.send(sender, 100, 150) })
	w.expectError(sender.Close(w.ctx), "the app has been replaced")

	sender = w.dial(dir)
	held := sender.Flush(w.ctx)
	w.expectError(held, "The spool holds 50 messages")
	w.send(sender, 150, 200)
	w.must(sender.Sync(w.ctx))
	w.agree(sender, held)
	w.must(sender.Close(w.ctx))
	w.deliver(dir, 200, 250)
	w.expect(numbers(100, 250))
}

func fullSpool(w *world) {
	w.startNode()
	w.node.Kill()
	options := w.options(w.newSpool())
	options.SpoolBytes = 64 << 10
	sender := w.dialWith(w.app, options)
	w.expectError(sender.Send(w.ctx, &tally.Add{Note: strings.Repeat("x", 40<<10)}), "over half of the spool's limit")
	taken := 0
	fill := func() error {
		for ; taken < 5000; taken++ {
			err := sender.Send(w.ctx, message(taken))
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := fill()
	if !errors.Is(err, client.ErrSpoolFull) || !strings.Contains(err.Error(), options.Spool) {
		w.Fatalf("after %d messages, got error %v", taken, err)
	}
	w.must(sender.Sync(w.ctx))
	segment, err := os.Stat(filepath.Join(options.Spool, "log", "00000000000000000001"))
	w.must(err)
	if segment.Size() > options.SpoolBytes || segment.Size() < options.SpoolBytes*3/4 {
		w.Errorf("the full spool has %d bytes", segment.Size())
	}
	w.must(w.node.Start())
	for errors.Is(fill(), client.ErrSpoolFull) {
		w.must(sender.Flush(w.ctx))
		w.must(sender.Send(w.ctx, message(taken)))
		taken++
	}
	w.must(sender.Close(w.ctx))
	w.expect(numbers(0, 5000))
}

func refusal(w *world) {
	w.startNode()
	channel := client.Channel{Model: "tally", Name: "unknown"}
	sender, err := client.Dial(w.ctx, w.app, channel, w.options(w.newSpool()))
	w.must(err)
	w.must(sender.Send(w.ctx, 1, nil))
	w.expectError(sender.Flush(w.ctx), "unknown")
	w.must(sender.Send(w.ctx, 1, nil))
	w.expectError(sender.Close(w.ctx), "2 unacked messages stay in the spool")
	w.expectLog("cannot be delivered")
}

func wrongOptions(w *world) {
	dir := w.newSpool()
	for want, options := range map[string]client.Options{
		"needs an Options.Name":      {Spool: dir},
		"may have 111 bytes":         {Spool: dir, Name: strings.Repeat("n", 112)},
		"Options.SpoolBytes must be": {Spool: dir, Name: "edge", SpoolBytes: -1},
		"Options.OneShard":           {Spool: dir, Name: "edge", OneShard: true},
	} {
		_, err := tally.Adds.Dial(w.ctx, ":1", options)
		w.expectError(err, want)
	}
	_, err := tally.Calls.Connect(w.ctx, ":1", w.options(dir))
	w.expectError(err, "only Dial takes Options.Spool")
}
