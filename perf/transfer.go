package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/perf/internal/trial"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/transport/stream"
)

const (
	megabyte             = 1_000_000
	transferMessageBytes = 10_000
	transferFillBatch    = 100 // messages
	transferLoadBatch    = 10

	// The link and the disk are each timed over this much at most, and the link for about this long at most.
	probeBytes = 2000 * megabyte
	probeTime  = 3 * time.Second
)

// transferRun times how a wiped backup of tandemq copies its primary's backlog.
type transferRun struct {
	megabytes int64
	megabits  []int
	load      float64
	down      time.Duration

	dir      string
	pair     launch.Pair
	client   *stream.Client
	producer *stream.Producer
	batch    stream.Batch
	body     []byte
	stored   atomic.Int64 // bytes of messages
}

// transferSample is one copy.
type transferSample struct {
	backlog, added, carried int64 // bytes
	took, longestWait       time.Duration
}

func transferCommand() *cobra.Command {
	var r transferRun
	command := &cobra.Command{Use: "transfer", Short: "Time a wiped tandemq backup's copy, idle and under load, beside the link and the disk"}
	flags := command.Flags()
	flags.Int64Var(&r.megabytes, "mb", 5000, "the backlog's size")
	flags.IntSliceVar(&r.megabits, "mbit", []int{1000, 0}, "the link's speeds, in Mbit/s; 0 is loopback's own")
	flags.Float64Var(&r.load, "load", 0.1, "the share of the link or the disk that a producer uses, under load")
	flags.DurationVar(&r.down, "down", 600*time.Millisecond, "how long each of the two cuts lasts")
	return withProgram(command, "tandemq", func(tandemq string, table, log io.Writer) error {
		if r.megabytes < 10 || r.load <= 0 || r.load > 1 {
			return errors.New("--mb must be at least 10, and --load above 0 and at most 1")
		}
		return launch.Run(command.Context(), log, func(ctx context.Context, group *launch.Group, dir string) error {
			r.dir = dir
			if err := r.prepare(ctx, group, tandemq); err != nil {
				return err
			}
			defer r.client.Close()
			fmt.Fprintln(table, "link\tpair\tbacklog, MB\tseconds\tcopy, MB/s\tlink, MB/s\tdisk, MB/s\tover the slower\tload, MB/s\tlongest ack, ms\tcarried over stored")
			for _, megabits := range r.megabits {
				if err := r.compare(ctx, float64(max(megabits, 0))*megabyte/8, table); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// prepare starts the pair, and fills its queue.
func (r *transferRun) prepare(ctx context.Context, group *launch.Group, tandemq string) (err error) {
	first, second := group.Address(), group.Address()
	r.pair = group.NewPairAt("q", r.dir, [2]launch.Place{group.Place(tandemq, "serve", "--http", first), group.Place(tandemq, "serve", "--http", second)})
	if err := r.pair.Start(ctx); err != nil {
		return err
	}
	r.client, err = stream.New(first+","+second, stream.Options{})
	if err != nil {
		return err
	}
	r.producer, err = r.client.Producer(ctx, "backlog", "")
	r.body = make([]byte, transferMessageBytes)
	_, _ = rand.Read(r.body) // it cannot fail
	for err == nil && r.stored.Load() < r.megabytes*megabyte {
		err = r.produce(ctx, transferFillBatch)
	}
	return err
}

func (r *transferRun) produce(ctx context.Context, messages int) error {
	r.batch.Reset()
	for range messages {
		if err := r.batch.Add(nil, r.body); err != nil {
			return err
		}
	}
	if err := r.producer.Append(ctx, &r.batch); err != nil {
		return err
	}
	r.stored.Add(int64(messages * len(r.body)))
	return nil
}

// compare measures a link and the disk, and then a copy with no load, and another with load and cuts.
func (r *transferRun) compare(ctx context.Context, linkLimit float64, table io.Writer) error {
	bytes := min(r.stored.Load(), probeBytes)
	linkSpeed, linkErr := timeLink(ctx, linkLimit, bytes)
	diskSpeed, diskErr := timeDisk(r.dir, bytes)
	if err := cmp.Or(linkErr, diskErr); err != nil {
		return err
	}
	name := "loopback"
	if linkLimit > 0 {
		name = fmt.Sprintf("%.0f Mbit/s", linkLimit*8/megabyte)
	}
	slower := min(linkSpeed, diskSpeed)
	for i, condition := range []string{"idle", "loaded, cut twice"} {
		s, err := r.measure(ctx, linkLimit, float64(i)*r.load*slower)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", name, condition, err)
		}
		seconds := s.took.Seconds()
		speed := float64(s.backlog) / seconds
		fmt.Fprintf(table, "%s\t%s\t%d\t%.1f\t%.0f\t%.0f\t%.0f\t%.2f\t%.1f\t%d\t%.2f\n", name, condition, s.backlog/megabyte, seconds,
			speed/megabyte, linkSpeed/megabyte, diskSpeed/megabyte, speed/slower,
			float64(s.added)/seconds/megabyte, s.longestWait.Milliseconds(), float64(s.carried)/float64(s.backlog+s.added))
	}
	return nil
}

// measure wipes the backup, and times it from its start until the pair is in sync. The time includes the cuts.
func (r *transferRun) measure(ctx context.Context, linkLimit, load float64) (s transferSample, err error) {
	primary, backup, err := r.pair.Roles(ctx)
	if err != nil {
		return s, err
	}
	link := launch.NewSlowLink(ctx, linkLimit)
	overLink, err := link.Forward(launch.Loopback, primary.Address)
	if err != nil {
		return s, err
	}
	backup.Kill()
	alone := primary.Await(ctx, func(status admin.Status) bool { return !status.Paired && !status.Snapshotting })
	if err := errors.Join(alone, os.RemoveAll(backup.Dir), evictSegments(primary.Dir)); err != nil {
		return s, err
	}
	s.backlog = r.stored.Load()
	began := time.Now()
	if err := backup.Start("--peer", overLink); err != nil {
		return s, err
	}
	var loading errgroup.Group
	var copied atomic.Bool
	cuts := 0
	if load > 0 {
		cuts = 2
		loading.Go(func() error { return r.keepProducing(ctx, load, &copied, &s.longestWait) })
	}
	err = r.awaitCopy(ctx, backup, link, s.backlog, cuts)
	s.took = time.Since(began)
	s.added = r.stored.Load() - s.backlog
	copied.Store(true)
	if err := cmp.Or(loading.Wait(), err, backup.Stop()); err != nil {
		return s, err
	}
	s.carried = link.Carried()
	if err := (inspect.Folder{Dir: backup.Dir}).Verify(ctx, io.Discard); err != nil {
		return s, err
	}
	return s, backup.Start()
}

func (r *transferRun) keepProducing(ctx context.Context, bytesPerSecond float64, stop *atomic.Bool, longestWait *time.Duration) error {
	const batchBytes = transferLoadBatch * transferMessageBytes
	limiter := rate.NewLimiter(rate.Limit(bytesPerSecond), 10*batchBytes)
	for !stop.Load() {
		if err := limiter.WaitN(ctx, batchBytes); err != nil {
			return err
		}
		began := time.Now()
		if err := r.produce(ctx, transferLoadBatch); err != nil {
			return err
		}
		*longestWait = max(*longestWait, time.Since(began))
	}
	return nil
}

// awaitCopy cuts the link at even steps of the copy, and returns once the backup is in sync.
func (r *transferRun) awaitCopy(ctx context.Context, backup *launch.Node, link *launch.Link, backlog int64, cuts int) error {
	const pollInterval = 10 * time.Millisecond
	uncopied := backlog
	movedAt := time.Now()
	for left := cuts; ctx.Err() == nil; time.Sleep(pollInterval) {
		status, _ := backup.Admin.Status(ctx) // it may be starting
		now := status.Storage.UncopiedBytes
		switch {
		case status.Paired && left > 0:
			return errors.New("the copy ended before its link could be cut; give a larger --mb")
		case status.Paired:
			return nil
		case now > 0 && now < uncopied:
			uncopied = now
			movedAt = time.Now()
		case time.Since(movedAt) > time.Minute+r.down:
			return fmt.Errorf("the copy has stalled: %+v", status)
		}
		if left > 0 && uncopied <= backlog*int64(left)/int64(cuts+1) {
			link.Cut(r.down)
			left--
		}
	}
	return context.Cause(ctx)
}

// evictSegments has the primary read its backlog from the disk, where the system allows that.
func evictSegments(dir string) error {
	names, err := filepath.Glob(filepath.Join(dir, "retained", "*.seg"))
	for _, name := range names {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		vfs.Evict(file, 0)
		_ = file.Close()
	}
	return err
}

// timeLink returns how many bytes a second one bare connection moves through a link.
func timeLink(ctx context.Context, limit float64, bytes int64) (float64, error) {
	if limit > 0 {
		bytes = min(bytes, int64(limit*probeTime.Seconds()))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = writeFiller(conn, bytes) // the reader counts
			conn.Close()
		}
	}()
	overLink, err := launch.NewSlowLink(ctx, limit).Forward(launch.Loopback, listener.Addr().String())
	if err != nil {
		return 0, err
	}
	began := time.Now()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", overLink)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	buffer := make([]byte, 1<<20)
	for left := bytes; left > 0 && err == nil; {
		var n int
		n, err = conn.Read(buffer)
		left -= int64(n)
	}
	return float64(bytes) / time.Since(began).Seconds(), err
}

// timeDisk returns how many bytes a second go to a new file in dir, with its fsync.
func timeDisk(dir string, bytes int64) (float64, error) {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return 0, err
	}
	speed, err := trial.PerSecond(bytes, func() error { return errors.Join(writeFiller(file, bytes), file.Sync()) })
	return speed, errors.Join(err, file.Close(), os.Remove(file.Name()))
}

func writeFiller(w io.Writer, bytes int64) (err error) {
	filler := make([]byte, 1<<20)
	_, _ = rand.Read(filler) // it cannot fail
	for ; bytes > 0 && err == nil; bytes -= int64(len(filler)) {
		_, err = w.Write(filler[:min(bytes, int64(len(filler)))])
	}
	return err
}
