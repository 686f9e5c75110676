package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/coordinator"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport"
)

const stepTimeout = 30 * time.Second

var (
	errKilled   = errors.New("the coordinator has been killed")
	errTimedOut = errors.New("it has not answered in time")
)

// coordinatorProcess runs the production coordinator. It implements coordinator.World.
type coordinatorProcess struct {
	*process
	app       *App
	name      string
	links     []*stepLink
	interrupt context.CancelFunc // as Ctrl-C does
	err       error              // that it has ended with
}

func (a *App) startCoordinator(layout string, abort bool) *coordinatorProcess {
	a.started++
	ctx, cancel := context.WithCancel(context.Background())
	p := &coordinatorProcess{app: a, name: fmt.Sprint(a.Name, "-coordinator", a.started), interrupt: cancel}
	config := coordinator.Config{
		Layout: layout, StepBytes: oneOf(a.world, 200, 2000, move.MaxDataBytes),
		Log: slog.New(logHandler{&machine{world: a.world, name: p.name}}),
	}
	a.tracef("%s: starts, for %s; abort: %t", p.name, layout, abort)
	p.process = a.spawn(func() { p.run(ctx, config, abort) })
	p.onEnd = func() {
		cancel()
		a.coordinators = slices.DeleteFunc(a.coordinators, func(other *coordinatorProcess) bool { return other == p })
	}
	a.coordinators = append(a.coordinators, p)
	return p
}

func (p *coordinatorProcess) run(ctx context.Context, config coordinator.Config, abort bool) {
	if abort {
		p.err = coordinator.Abort(ctx, p, config)
	} else {
		_, p.err = coordinator.Run(ctx, p, config)
	}
	if p.err == nil && !abort {
		p.app.reshards++
		p.app.record(true, "%s is resharded to %d", p.app.Name, strings.Count(config.Layout, "/")+1)
	}
	p.app.tracef("%s: ended: %v", p.name, p.err)
}

func (p *coordinatorProcess) pause(duration time.Duration) {
	p.pausedUntil = p.app.now + duration
	for _, l := range p.links {
		l.stalledUntil = p.pausedUntil
	}
}

// wait lets the rest of the world run until done reports true.
func (p *coordinatorProcess) wait(ctx context.Context, limit time.Duration, done func() bool) error {
	p.waitUntil(p.app.now+limit, func() bool { return done() || ctx.Err() != nil })
	switch {
	case p.killed:
		return errKilled
	case done():
		return nil
	}
	return cmp.Or(ctx.Err(), errTimedOut)
}

func (p *coordinatorProcess) Now() time.Time { return time.Unix(0, 0).Add(p.app.now) }
func (p *coordinatorProcess) Random() uint64 { return p.app.random.Uint64() }

func (p *coordinatorProcess) Sleep(ctx context.Context, duration time.Duration) error {
	until := p.app.now + duration
	return p.wait(ctx, duration, func() bool { return p.app.now >= until })
}

func (p *coordinatorProcess) Connect(ctx context.Context, addresses []string) (coordinator.Link, error) {
	l := &stepLink{process: p}
	l.client = newClient(p.app.network, p.name, frame.Hello{Mode: frame.Manage, Model: p.app.Name, Channel: transport.DeadLetters}, l, addresses...)
	p.links = append(p.links, l)
	err := p.wait(ctx, stepTimeout, func() bool { return l.link != nil })
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// stepLink implements coordinator.Link. Like the real client, it sends an unanswered step again on each new connection.
type stepLink struct {
	*client
	process *coordinatorProcess
	request frame.Request
	waiting bool
	written bool
	reply   []byte
}

func (l *stepLink) Send(ctx context.Context, step []byte) func() ([]byte, error) {
	p := l.process
	if !p.killed {
		l.request = frame.Request{ID: l.request.ID + 1, Verb: frame.Reshard, Message: transport.Message{Payload: step}}
		l.waiting = true
		l.written = false
		l.wake()
	}
	if p.app.onStep != nil {
		p.app.onStep()
	}
	return func() ([]byte, error) {
		err := p.wait(ctx, stepTimeout, func() bool { return !l.waiting })
		l.waiting = false
		return l.reply, err
	}
}

func (l *stepLink) Close() { l.close() }

func (l *stepLink) welcomed(frame.Welcome) {
	l.written = false
	l.process.resume.within(0)
}

func (l *stepLink) speak(out []byte) []byte {
	if !l.waiting || l.written {
		return out
	}
	l.written = true
	return l.request.AppendTo(out)
}

func (l *stepLink) received(b block.Block) error {
	reply, err := frame.ParseReply(b)
	if err != nil || reply.ID != l.request.ID {
		return err
	}
	if reply.Outcome != frame.Done {
		l.failf("%s: a step could not be read: %s", l.process.name, reply.Payload)
	}
	l.reply = slices.Clone(reply.Payload)
	l.waiting = false
	l.process.resume.within(0)
	return nil
}
