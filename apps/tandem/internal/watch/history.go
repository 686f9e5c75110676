package watch

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	maxChanges = 5
	maxTrend   = 512 // wider than a terminal
)

type round = []answer[admin.Sample]

// history is what top knows of the nodes.
type history struct {
	nodes   []interval
	trend   []float64 // messages a second, over all the nodes, in each round
	changes []line    // of role; the latest first
}

// interval is a node's last two answers.
type interval struct{ before, now answer[admin.Sample] }

func (h *history) add(answers round) {
	first := h.nodes == nil
	if first {
		h.nodes = make([]interval, len(answers))
	}
	var total float64
	for i, a := range answers {
		n := interval{h.nodes[i].now, a}
		if was, is := roleOr(n.before.value.Status, n.before.err), n.role(); !first && was != is {
			change := line{{a.at.Format(time.TimeOnly) + "  ", faint}, text(a.node + "  " + was.text + " → "), is}
			h.changes = append([]line{change}, h.changes[:min(len(h.changes), maxChanges-1)]...)
		}
		if h.nodes[i] = n; n.whole() {
			total += n.rate(messages)
		}
	}
	if !first {
		h.trend = append(h.trend[max(0, len(h.trend)-maxTrend):], total)
	}
}

func (n interval) role() span { return roleOr(n.now.value.Status, n.now.err) }

type counter func(admin.Status) uint64

func messages(s admin.Status) uint64    { return s.Processed }
func timersFired(s admin.Status) uint64 { return s.TimersFired }
func duplicates(s admin.Status) uint64  { return s.Duplicates }
func records(s admin.Status) uint64     { return s.Records }
func recordBytes(s admin.Status) uint64 { return s.RecordBytes }

// whole reports whether one process gave both answers, so that they can be subtracted.
func (n interval) whole() bool {
	return n.before.err == nil && n.now.err == nil && n.before.value.StartedAt.Equal(n.now.value.StartedAt) && !n.before.at.IsZero()
}

func (n interval) rate(count counter) float64 {
	return float64(count(n.now.value.Status)-count(n.before.value.Status)) / n.now.at.Sub(n.before.at).Seconds()
}

type stage struct {
	name  string
	times func(*admin.Times) *admin.Histogram
}

var stages = []stage{
	{"receive", func(t *admin.Times) *admin.Histogram { return &t.Receive }},
	{"process", func(t *admin.Times) *admin.Histogram { return &t.Process }},
	{"replicate", func(t *admin.Times) *admin.Histogram { return &t.Replicate }},
	{"release", func(t *admin.Times) *admin.Histogram { return &t.Release }},
	{"fsync", func(t *admin.Times) *admin.Histogram { return &t.Fsync }},
}

func (n interval) quantile(q float64, s stage) (took time.Duration, found bool) {
	if !n.whole() {
		return 0, false
	}
	return s.times(&n.now.value.Times).Quantile(q, *s.times(&n.before.value.Times))
}
