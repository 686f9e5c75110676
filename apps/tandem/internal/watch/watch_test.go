package watch

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/runtime/admin"
)

func show(lines []line, width int) string {
	var rows []string
	for _, l := range lines {
		rows = append(rows, l.render(width, false))
	}
	return strings.Join(rows, "\n")
}

func expect(t *testing.T, screen string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(screen), " "), want) {
			t.Errorf("%q is not in:\n%s", want, screen)
		}
	}
}

func TestTopShowsTheLastIntervalOfOneProcess(t *testing.T) {
	var h history
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	sample := admin.Sample{StartedAt: now, Status: admin.Status{Role: admin.Primary, Paired: true, Processed: 1_000_000}}
	next := func(err error) string {
		now = now.Add(2 * time.Second)
		h.add(round{{":1", sample, err, now}})
		return show(h.view(80, time.Second), 80)
	}
	for range 1000 {
		sample.Times.Process.Observe(time.Second)
	}
	expect(t, next(nil), ":1 - - - - -", "p99 - - - - -")

	sample.Status.Processed += 25_000
	sample.Times.Process.Observe(15 * time.Microsecond)
	expect(t, next(nil), ":1 12k 0 0 0 0 B", "p50 - 15µs", "p99 - 20µs", "UP TO 12k █")

	sample.StartedAt, sample.Status.Processed = now, 5
	expect(t, next(nil), ":1 - - - - -")
	sample = admin.Sample{}
	expect(t, next(errors.New("refused")), ":1 down :1 refused", "12:00:08 :1 primary → down")
}

func TestWhatANodeSaysStaysTextAndFits(t *testing.T) {
	const hostile = "x\x1b[2J\n\u009by"
	status := admin.Status{
		Role: admin.Primary, Model: hostile, WitnessTrouble: strings.Repeat(hostile+" ", 40), FullOutbox: hostile,
		OutboxMessages: map[string]uint64{hostile: 1_234_567},
	}
	var h history
	h.add(round{{node: ":1", value: admin.Sample{Status: status}}})
	table := statusTable([]answer[admin.Status]{{node: ":1", value: status}})
	expect(t, show(table, 80), "role primary, alone", `outbox x\x1b[2J\n\u009by 1,234,567`, "holds senders back")
	for _, width := range []int{1, 20, 80} {
		for row := range strings.SplitSeq(show(append(table, h.view(width, time.Second)...), width), "\n") {
			if printable.Escape(row) != row || utf8.RuneCountInString(row) > width {
				t.Errorf("at width %d, got %q", width, row)
			}
		}
	}
}
