package watch

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	sampleTimeout = time.Second // a little more than a node takes to say that it is loading or stuck

	// Looking at the terminal's size this often works on every system, which SIGWINCH does not.
	redrawInterval = 100 * time.Millisecond
)

// Top watches nodes.
type Top struct {
	Nodes    []admin.Node
	Interval time.Duration
	Count    int // of intervals; 0 means until it is stopped
}

// Run takes over a terminal, or prints lines to anything else, until ctx ends.
func (t Top) Run(ctx context.Context, w io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	rounds := make(chan round)
	go t.sample(ctx, rounds)
	if terminal, isFile := w.(*os.File); isFile && printable.IsTerminal(w) {
		s, err := openScreen(terminal, stop)
		if err != nil {
			return err
		}
		defer s.close() //nolint:errcheck // it fails only if the terminal has gone
		return t.show(s, rounds)
	}
	return printRounds(w, rounds)
}

func (t Top) sample(ctx context.Context, rounds chan<- round) {
	defer close(rounds)
	for done := 0; ; done++ {
		next := time.After(t.Interval)
		answers := askAll(ctx, t.Nodes, sampleTimeout, admin.Node.Sample)
		if ctx.Err() != nil {
			return // the nodes are not to blame
		}
		select {
		case rounds <- answers:
		case <-ctx.Done():
		}
		if t.Count > 0 && done == t.Count {
			return
		}
		_, _ = pace.Receive(ctx, next) // the next round finds that ctx has ended
	}
}

func (t Top) show(s *screen, rounds <-chan round) error {
	var h history
	for redraw := time.Tick(redrawInterval); ; {
		select {
		case answers, more := <-rounds:
			if !more {
				return nil
			}
			h.add(answers)
		case <-redraw:
		}
		if err := s.draw(func(width int) []line { return h.view(width, t.Interval) }); err != nil {
			return err
		}
	}
}

// printRounds prints a line for each node and interval.
func printRounds(w io.Writer, rounds <-chan round) error {
	var h history
	h.add(<-rounds)
	for answers := range rounds {
		h.add(answers)
		for _, n := range h.nodes {
			if _, err := fmt.Fprintln(w, n.fields()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n interval) fields() string {
	var b strings.Builder
	fmt.Fprintf(&b, "time=%s node=%s", n.now.at.UTC().Format(time.RFC3339), n.now.node)
	if n.now.err != nil {
		fmt.Fprintf(&b, " role=down error=%q", n.now.err)
		return b.String()
	}
	s := n.now.value.Status
	var unacked uint64
	for _, channel := range outboxes(s) {
		unacked += s.OutboxMessages[channel]
	}
	fmt.Fprintf(&b, " role=%s paired=%t epoch=%d replication_lag_us=%d sync_lag_us=%d outbox_messages=%d dead_letters=%d",
		printable.Escape(string(s.Role)), s.Paired, s.Epoch, s.ReplicationLag.Micros, s.SyncLag.Micros, unacked, s.DeadLettersWaiting)
	if n.whole() {
		fmt.Fprintf(&b, " messages_per_s=%.1f timers_per_s=%.1f duplicates_per_s=%.1f records_per_s=%.1f bytes_per_s=%.0f",
			n.rate(messages), n.rate(timersFired), n.rate(duplicates), n.rate(records), n.rate(recordBytes))
	}
	for _, stage := range stages {
		if took, found := n.quantile(0.99, stage); found {
			fmt.Fprintf(&b, " %s_p99_us=%d", stage.name, took.Microseconds())
		}
	}
	return b.String()
}
