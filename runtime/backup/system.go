package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
)

const (
	// A cut that falls inside a broadcast is taken again, up to cutTries in all.
	cutTries      = 5
	cutRetryDelay = 20 * time.Millisecond

	// stallTimeout is how long a node may send nothing of its journal.
	stallTimeout = 30 * time.Second
)

var errStalled = fmt.Errorf("it has sent nothing for %v", stallTimeout)

// WriteSystem writes one consistent backup of several shards and apps while they
// run. Each element of pairs has the admin endpoints of one pair's nodes, and
// every shard of an app must be listed. Only the Summary's System is set.
//
// It pauses all their handlers for two round trips. Then it applies all that it
// copies, one part at a time, so a backup that is written will restore.
func WriteSystem(ctx context.Context, w io.Writer, pairs [][]admin.Node) (Summary, error) {
	if len(pairs) == 0 || len(pairs) > MaxParts {
		return Summary{}, fmt.Errorf("a backup takes from 1 to %d pairs, not %d", MaxParts, len(pairs))
	}
	primaries, err := findPrimaries(ctx, pairs)
	if err != nil {
		return Summary{}, err
	}
	defer func() {
		for _, p := range primaries {
			p.transport.CloseIdleConnections()
		}
	}()
	apps, pause, err := cutApps(ctx, primaries)
	if err != nil {
		return Summary{}, err
	}
	system := &System{PauseMicros: pause.Microseconds(), Notices: notices(primaries, apps)}
	for _, a := range apps {
		system.Parts = append(system.Parts, a.parts(system.Parts)...)
	}
	err = copySystem(ctx, newOutput(w), system, slices.Concat(apps...))
	if err != nil {
		return Summary{}, err
	}
	return Summary{System: system}, nil
}

// CreateSystem is like [WriteSystem], and writes the backup to a new file as [Create] does.
func CreateSystem(ctx context.Context, file string, pairs [][]admin.Node) (Summary, error) {
	return create(file, func(w io.Writer) (Summary, error) { return WriteSystem(ctx, w, pairs) })
}

// cutApps leaves each primary's cut in its part. It checks the apps before it
// pauses any, and again as they were at the cut.
func cutApps(ctx context.Context, primaries []*primary) (apps []app, longest time.Duration, err error) {
	err = takeAll(ctx, primaries, cut.DescribePath, cut.Request{})
	if err != nil {
		return nil, 0, err
	}
	_, err = groupApps(primaries)
	for try := 1; err == nil; try++ {
		var pause time.Duration
		pause, err = takeCut(ctx, primaries)
		if err != nil {
			return nil, 0, fmt.Errorf("no consistent cut was taken; run the backup again: %w", err)
		}
		longest = max(longest, pause)
		apps, err = groupApps(primaries)
		if err != nil || try == cutTries || !slices.ContainsFunc(apps, app.splitsBroadcast) {
			break
		}
		err = pace.Sleep(ctx, cutRetryDelay)
	}
	return apps, longest, err
}

// takeCut holds every primary, and releases them all whatever happens. It returns how long that took.
func takeCut(ctx context.Context, primaries []*primary) (time.Duration, error) {
	step := cut.Request{Hold: newID()}
	began := time.Now()
	ctx = context.WithoutCancel(ctx) // a hold that was given up on might arrive after its release
	holding, cancel := context.WithTimeoutCause(ctx, cut.Lease, errors.New("it did not answer while the others were held"))
	defer cancel()
	err := takeAll(holding, primaries, cut.HoldPath, step)
	if err != nil {
		releasing, cancel := context.WithTimeout(ctx, cut.Lease)
		defer cancel()
		_ = takeAll(releasing, primaries, cut.ReleasePath, step) // a hold that this misses will lapse
		return 0, err
	}
	err = takeAll(ctx, primaries, cut.ReleasePath, step)
	return time.Since(began), err
}

func takeAll(ctx context.Context, primaries []*primary, path string, step cut.Request) error {
	_, failures := pace.Parallel(primaries, func(p *primary) (*primary, error) { return p, p.take(ctx, path, step) })
	return errors.Join(failures...)
}

// copySystem asks for every journal at once, so that each node has its files
// open before a snapshot can replace them, and then reads them in turn.
func copySystem(ctx context.Context, out output, system *System, primaries []*primary) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil) // which closes the streams
	streams, failures := pace.Parallel(primaries, func(p *primary) (io.Reader, error) {
		body, err := p.open(ctx, cut.JournalPath, cut.Request{Cut: p.part.Last})
		return watchedReader{body, func() { cancel(errStalled) }}, err
	})
	if err := errors.Join(failures...); err != nil {
		return err
	}
	manifest, err := encodeManifest(system)
	if err != nil {
		return err
	}
	_, err = out.Write(manifest)
	if err != nil {
		return err
	}
	for i, p := range primaries {
		part := &system.Parts[i]
		part.Summary, err = copyPart(ctx, out, streams[i], p.part.Last)
		if err != nil {
			return fmt.Errorf("copying %s from %v: %w", part.Name, p.node, err)
		}
	}
	return nil
}

// watchedReader calls stalled if one Read takes stallTimeout.
type watchedReader struct {
	from    io.Reader
	stalled func()
}

func (w watchedReader) Read(p []byte) (int, error) {
	defer time.AfterFunc(stallTimeout, w.stalled).Stop()
	return w.from.Read(p)
}
