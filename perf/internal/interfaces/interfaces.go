// Package interfaces times each way into an app, beside a bare baseline that moves the same bytes and does nothing with them.
package interfaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/pace"
)

// Options says what to time.
type Options struct {
	Apps, Interfaces []string
	Sizes            []int         // how many keys the messages are spread over
	Duration         time.Duration // of each timed load
	Lines            int           // of each file
	Program          func(ctx context.Context, pkg string) (path string, err error)
	Log              io.Writer
}

// way is one interface. Each function returns messages a second, and bare is called on a baseline bench.
type way struct {
	name, baseline string
	only           string // the one app that has it, if not all do
	tandem, bare   func(*bench, context.Context) (float64, error)
}

var ways = []way{
	{"stream", "bytes over TCP", "", (*bench).stream, (*bench).bareStream},
	{"calls", "net/rpc", "", (*bench).calls, (*bench).bareCalls},
	{"http", "net/http", "", (*bench).jsonCalls, (*bench).jsonCalls},
	{"batch", "net/http, by lines", "", (*bench).batches, (*bench).batches},
	{"send", "net/http, by lines", "", (*bench).send, (*bench).batches},
	{"devices", "net/http", geofence, (*bench).devices, (*bench).bareDevices},
	{"replay", "encoding/csv", geofence, (*bench).replay, (*bench).bareReplay},
}

// Names returns those of the interfaces.
func Names() (names []string) {
	for _, w := range ways {
		names = append(names, w.name)
	}
	return names
}

// bench is a pair of one app, and the bare server.
type bench struct {
	Options
	app   *app
	group *launch.Group
	dir   string
	pair  launch.Pair
	http  string // the primary's port, or in a baseline the bare server's
	bare  bareAddresses
	next  atomic.Uint64 // the number of the next message
}

// Run writes a row of the table for each interface, app and size.
func Run(ctx context.Context, o Options, table io.Writer) error {
	for _, name := range slices.Concat(o.Apps, o.Interfaces) {
		if known := slices.Concat(Apps, Names()); !slices.Contains(known, name) {
			return fmt.Errorf("there is no app or interface %q; there are %v", name, known)
		}
	}
	fmt.Fprintln(table, "App\tKeys\tInterface\tA second\tBare\tRatio\tThe baseline")
	for _, name := range o.Apps {
		for _, size := range o.Sizes {
			err := launch.Run(ctx, o.Log, func(ctx context.Context, group *launch.Group, dir string) error {
				b := &bench{Options: o, app: newApp(name, size), group: group, dir: dir}
				return b.run(ctx, table)
			})
			if err != nil {
				return fmt.Errorf("%s with %d keys: %w", name, size, err)
			}
		}
	}
	return nil
}

func (b *bench) run(ctx context.Context, table io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := b.start(ctx); err != nil {
		return err
	}
	for _, w := range ways {
		if !slices.Contains(b.Interfaces, w.name) || cmp.Or(w.only, b.app.name) != b.app.name {
			continue
		}
		rate, err := w.tandem(b, ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		bare, err := w.bare(b.baseline(), ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", w.baseline, err)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%.0f\t%.0f\t%.2f\t%s\n", b.app.name, b.app.keys, w.name, rate, bare, rate/bare, w.baseline)
	}
	return b.audit(ctx)
}

func (b *bench) start(ctx context.Context) error {
	program, err := b.Program(ctx, b.app.pkg)
	if err != nil {
		return err
	}
	b.bare = bareAddresses{b.group.Address(), b.group.Address(), b.group.Address()}
	if _, err := b.group.Start("bare", nil, launch.Self(), BareCommand, b.bare.tcp, b.bare.rpc, b.bare.http); err != nil {
		return err
	}
	place := func(http string) launch.Place {
		return b.group.Place(slices.Concat([]string{program}, b.app.arguments, []string{"--log-level=warn", "--timeout=5s", "--http", http})...)
	}
	b.http = b.group.Address()
	b.pair = b.group.NewPairAt(b.app.name, b.dir, [2]launch.Place{place(b.http), place(b.group.Address())})
	if err := b.pair.Start(ctx); err != nil {
		return err
	}
	if err := b.drainOutput(ctx); err != nil {
		return err
	}
	return b.populate(ctx)
}

// audit fails unless the app has handled every message that it was given, once.
func (b *bench) audit(ctx context.Context) error {
	status, err := b.pair[0].Admin.Status(ctx)
	if err != nil {
		return err
	}
	sent := b.next.Load() + b.app.defined
	if status.Processed < sent || status.Processed > sent && !b.app.reportsTimings || status.DeadLetters > 0 {
		err = fmt.Errorf("%d messages were sent; the app has handled %d, with %d dead letters", sent, status.Processed, status.DeadLetters)
	}
	return err
}

// step sends some messages, and returns how many.
type step func() (int, error)

// repeat takes each step again and again, on a goroutine of its own, and returns the messages a second.
func (b *bench) repeat(steps ...step) (float64, error) {
	var over atomic.Bool
	start := time.Now()
	defer time.AfterFunc(b.Duration, func() { over.Store(true) }).Stop()
	counts, errs := pace.Parallel(steps, func(step step) (sent int, err error) {
		for count := 0; err == nil && !over.Load(); sent += count {
			count, err = step()
		}
		return sent, err
	})
	total := 0
	for _, sent := range counts {
		total += sent
	}
	return float64(total) / time.Since(start).Seconds(), cmp.Or(errs...)
}

// take returns the numbers of so many messages, from first on.
func (b *bench) take(count int) (first uint64) { return b.next.Add(uint64(count)) - uint64(count) }

// baseline returns a bench whose messages go to the bare server, and are left out of the audit.
func (b *bench) baseline() *bench {
	return &bench{Options: b.Options, app: b.app, dir: b.dir, http: b.bare.http, bare: b.bare}
}

var quiet = slog.New(slog.DiscardHandler)

var errRefused = errors.New("the answer is not one of success")
