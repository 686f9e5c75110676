// Package host runs a node in the real world: on sockets, files and goroutines.
package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/monitor"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/restored"
	"github.com/tandem-platform/tandem/runtime/internal/site"
)

const (
	minReopenDelay = 50 * time.Millisecond
	maxReopenDelay = 5 * time.Second
)

// Config is a node's, with its place in the world.
type Config struct {
	node.Config
	Pair     string            // the name in certificates and at the witness
	Listener net.Listener      // plain, even with Security
	Witness  register.Register // nil for a node alone
	FS       vfs.FS

	HandlerTimeout time.Duration   // after which a handler ends Run; zero for none
	OwnsProcess    bool            // the node may set the process's crash output, its limit on stacks, and its scheduling
	Stopping       context.Context // ends when the process is told to stop, which may be before Run's context does; may be nil

	// Portable uses the network code for other systems on Linux too.
	Portable bool
}

// Host runs one node.
type Host struct {
	config  Config
	lock    *flock.Flock
	network *network
	calls   chan func(*node.Node)

	leadership leadership
	jobs       jobs
	effects    launcher
	disk       monitor.Disk
	remains    *remains
	progress   progress
	shared     sync.Once
	hasNode    atomic.Bool
}

// New locks the node's folder. Run must follow, to release it and the listener.
func New(config Config) (*Host, error) {
	// This comes first so as to make nothing in the way of a restore, and again under the lock.
	err := restored.CheckFolder(config.Dir)
	if err != nil {
		return nil, err
	}
	if err := (vfs.OS{}).MakeDir(config.Dir); err != nil {
		return nil, err
	}
	config.Address = reachableAddress(config.Listener)
	h := &Host{config: config, lock: flock.New(filepath.Join(config.Dir, "lock")), calls: make(chan func(*node.Node), 1)}
	h.disk.Dir = config.Dir
	h.leadership.begin(0)
	locked, err := h.lock.TryLock()
	if err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another process; each node needs its own folder", config.Dir)
	}
	err = h.readRestore()
	if err != nil {
		return nil, errors.Join(err, h.lock.Unlock())
	}
	if h.network, err = newNetwork(config); err != nil {
		return nil, errors.Join(err, h.lock.Unlock())
	}
	h.effects = launcher{wake: h.network.wake, share: h.Share, stuck: map[uint32]int{}}
	return h, nil
}

// Run runs the node until ctx ends, and stops it in good order. After a
// failure that may pass, such as a full disk, it starts it again from its folder.
// It gives up a node that is stuck, with an ErrStuck.
func (h *Host) Run(ctx context.Context) error {
	if h.config.OwnsProcess {
		tuneScheduling()
	}
	h.remains = openRemains(h.config.Dir, h.config.OwnsProcess, h.config.Log)
	watchdog := &watchdog{progress: &h.progress, remains: h.remains, log: h.config.Log, timeout: h.config.HandlerTimeout}
	watchdog.stopTimeout = longestStop + 2*h.config.Limits.Timeout
	stopping := cmp.Or(h.config.Stopping, ctx)
	ended := make(chan error, 1)
	go func() { ended <- h.run(ctx) }()
	err := watchdog.watch(stopping, ended)
	if errors.Is(err, ErrStuck) {
		return err
	}
	h.shared.Do(func() {}) // the network is about to close
	return errors.Join(err, h.remains.close(), h.network.close(), h.lock.Unlock())
}

func (h *Host) run(ctx context.Context) error {
	h.progress.begin()
	defer context.AfterFunc(ctx, h.network.wake)()
	backoff := pace.Backoff{First: minReopenDelay, Longest: maxReopenDelay, ResetAfter: 2 * maxReopenDelay}
	config := h.config.Config // a copy, since other goroutines read h.config
	for {
		stopping, err := h.incarnate(ctx, &config)
		var fatal *env.Fatal
		switch {
		case errors.Is(err, env.ErrStopped):
			return nil
		case errors.As(err, &fatal), stopping:
			return err
		case errors.Is(err, site.ErrInstalled), errors.Is(err, node.ErrSalvaging):
			continue
		}
		delay := backoff.Next().Round(time.Millisecond)
		h.disk.NoteFailure(err, delay)
		h.config.Log.Error("the node has failed, and will start again from its folder", "error", err, "after", delay)
		if pace.Sleep(ctx, delay) != nil {
			return nil // being stopped is no failure
		}
	}
}

// incarnate runs one Node to its end, and reports whether that had been asked to stop. It leaves the next one's config in config.
func (h *Host) incarnate(ctx context.Context, config *node.Config) (stopping bool, err error) {
	workers := &workers{wake: h.network.wake}
	n, err := node.Open(*config, node.World{
		FS: h.config.FS, Reader: readerOf(h.config.FS), Network: h.network, Clock: clock{time.Now()}, Witness: h.config.Witness, NewRunner: workers.add, NewID: newID,
		Remains: h.remains.Remains, Effects: &h.effects,
	})
	if err != nil {
		workers.stop()
		return false, err
	}
	h.hasNode.Store(true)
	defer h.hasNode.Store(false)
	h.jobs.begin(n.Retained())
	h.progress.model.Store(n.Model())
	var thread thread
	for n.Err() == nil {
		h.progress.turns.Add(1)
		workers.deliver()
		h.effects.deliver()
		if h.jobs.deliver(n) {
			h.Share()
		}
		select {
		case call := <-h.calls:
			call(n)
		default:
		}
		if ctx.Err() != nil && n.Err() == nil {
			stopping = true
			n.Stop()
		}
		wait := n.Step()
		h.leadership.note(n.LeadingEpoch())
		h.progress.turns.Add(1)
		thread.keep(wait == 0)
		h.network.wait(wait)
	}
	thread.keep(false)
	h.leadership.note(0)
	h.jobs.end()
	n.HangUp()
	workers.stop()
	if err := n.Close(); err != nil {
		h.config.Log.Warn("closing the journal", "error", err)
	}
	*config = n.Reopen()
	return stopping, n.Err()
}

// Share says that other goroutines of this process give the node work, and wait for it. From then on the node
// lets them have its core while it waits, which makes it a little slower to wake.
func (h *Host) Share() { h.shared.Do(h.network.share) }

// reachableAddress returns where a copy of this machine would find the listener.
func reachableAddress(listener net.Listener) string {
	address, ok := listener.Addr().(*net.TCPAddr)
	if ok && address.IP.IsUnspecified() {
		own, _ := net.InterfaceAddrs() // with none, only a copy on this machine can be told of
		for _, candidate := range own {
			if network, ok := candidate.(*net.IPNet); ok && network.IP.IsGlobalUnicast() && (network.IP.To4() != nil || address.IP.To4() == nil) {
				return (&net.TCPAddr{IP: network.IP, Port: address.Port}).String()
			}
		}
	}
	return listener.Addr().String()
}

// readerOf returns files whose being open, even on Windows, keeps nothing from being deleted.
func readerOf(files vfs.FS) vfs.FS {
	if _, onDisk := files.(vfs.OS); onDisk {
		return journal.ReadOnly{}
	}
	return files
}

// newID returns 80 random bits.
func newID() string { return strings.ToLower(rand.Text()[:16]) }

type clock struct{ start time.Time }

func (c clock) Elapsed() time.Duration { return time.Since(c.start) }
func (c clock) Wall() time.Time        { return time.Now() }
