package apptest

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/effect"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
)

// pair is one shard: a primary, and the backup that it feeds.
type pair struct {
	*cluster
	founding             engine.Founding
	primary, backup      *engine.Engine
	epoch                uint64
	effects              *effect.Scheduler
	sent, called, posted uint64 // how many messages, calls and messages from other shards it has been given
}

func (c *cluster) newPair(index, shards int) *pair {
	c.t.Helper()
	p := &pair{cluster: c, founding: engine.Founding{Index: index}}
	for i := 0; shards > 1 && i < shards; i++ {
		p.founding.Layout = append(p.founding.Layout, []string{fmt.Sprintf("shard-%d:0", i)}) // never dialled
	}
	p.backup = p.newEngine()
	p.promote()
	c.t.Cleanup(func() {
		p.primary.Close()
		p.backup.Close()
	})
	return p
}

func (p *pair) newEngine() *engine.Engine {
	p.t.Helper()
	e, err := engine.New(p.bind(), engine.Config{
		Outbox:      outbox.Config{MemoryBytes: math.MaxInt64, LimitBytes: math.MaxInt64, ChunkBytes: frame.BatchBytes},
		RecordBytes: frame.BatchBytes, Log: p.log(),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false },
		Founding: p.founding,
	})
	p.must(err)
	return e
}

func (c *cluster) log() *slog.Logger { return slog.New(slog.NewTextHandler(c.t.Output(), nil)) }

func (p *pair) channel(name string) *engine.Channel {
	c := p.primary.Channels.Named(name)
	if c == nil {
		p.must(errors.New("the app has no channel " + name))
	}
	return c
}

func (p *pair) failover() {
	p.t.Helper()
	p.replicate() // the acks of what the test has received
	p.primary.Close()
	p.promote()
}

func (p *pair) promote() {
	p.t.Helper()
	p.primary = p.backup
	backup := p.newEngine()
	p.must(p.copyTo(backup))
	p.adoptBackup(backup)
	p.epoch++
	p.primary.Lead()
	p.primary.SetRole(app.Primary)
	p.primary.Begin(p.epoch, p.now)
	p.must(p.primary.Start())
	p.startEffects()
	p.replicate()
}

// copyTo gives an empty engine the primary's state.
func (p *pair) copyTo(e *engine.Engine) error {
	defer p.primary.EndScan()
	for scan := p.primary.BeginScan(); !scan.Done(); {
		scan.Advance(frame.BatchBytes)
		for chunks := scan.Take(); len(chunks) > 0; chunks = chunks[len(block.First(chunks)):] {
			if err := e.Restore(block.First(chunks).Body()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pair) adoptBackup(backup *engine.Engine) {
	p.backup = backup
	backup.SetRole(app.Backup)
}

func (p *pair) replicate() {
	sealed := p.primary.Seal(p.primary.Last().Seq, false)
	record, err := journal.ParseRecord(sealed)
	p.must(err)
	p.must(p.backup.Apply(record))
	p.primary.Channels.ReleaseAll()
	p.replicated += len(sealed)
	p.noteAnswers()
}
