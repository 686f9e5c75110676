package watch

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
)

// view lays the screen out with what matters most at the top, where a short terminal keeps it.
func (h *history) view(width int, every time.Duration) []line {
	title := line{{"tandem top", bold}, {fmt.Sprintf("  %s  every %v  q quits", time.Now().Format(time.TimeOnly), every), faint}}
	return paragraphs([]line{title}, h.roles(), h.remarks(width), h.rates(), h.latencies(), h.outboxes(), h.chart(width), h.changes)
}

// pad keeps columns still while their figures change.
func pad(width int, cells ...span) line {
	for i := range cells {
		cells[i].text = fmt.Sprintf("%*s", width, cells[i].text)
	}
	return cells
}

func (h *history) roles() []line {
	rows := []line{slices.Concat(headings("NODE", "ROLE          ", "EPOCH"), pad(11, headings("REPL LAG", "SYNC LAG")...), headings("DEAD"))}
	for _, n := range h.nodes {
		row := line{{n.now.node, bold}, n.role()}
		if s := n.now.value.Status; n.now.err == nil {
			row = append(row, exact(s.Epoch), replicationLag(s), lag(s.SyncLag), amount(float64(s.DeadLettersWaiting)).warnIf(s.DeadLettersWaiting > 0))
		}
		rows = append(rows, row)
	}
	return tabulate(2, rows...)
}

func (h *history) remarks(width int) (lines []line) {
	for _, n := range h.nodes {
		if n.now.err != nil {
			lines = append(lines, wrap(span{n.now.node, red}, n.now.err.Error(), width)...)
		}
		for _, trouble := range troubles(n.now.value.Status) {
			lines = append(lines, wrap(span{n.now.node, yellow}, trouble, width)...)
		}
	}
	return lines
}

func (h *history) rates() []line {
	rows := []line{headings("PER SECOND", "MESSAGES", "TIMERS", "DUPLICATES", "RECORDS", "  BYTES")}
	for _, n := range h.nodes {
		row := line{text(n.now.node), nothing, nothing, nothing, nothing, nothing}
		if n.whole() {
			row = append(row[:1], amount(n.rate(messages)), amount(n.rate(timersFired)), amount(n.rate(duplicates)), amount(n.rate(records)), size(n.rate(recordBytes)))
		}
		rows = append(rows, row)
	}
	return tabulate(1, rows...)
}

func (h *history) latencies() []line {
	rows := []line{headings("LATENCY", "")}
	for _, s := range stages {
		rows[0] = append(rows[0], pad(7, headings(strings.ToUpper(s.name))...)...)
	}
	for _, n := range h.nodes {
		if n.now.value.Status.Role == admin.Primary {
			rows = append(rows, n.latency(n.now.node, "p50", 0.5), n.latency("", "p99", 0.99))
		}
	}
	if len(rows) == 1 {
		return nil
	}
	return tabulate(2, rows...)
}

func (n interval) latency(node, name string, q float64) line {
	row := line{text(node), {name, faint}}
	for _, s := range stages {
		if took, found := n.quantile(q, s); found {
			row = append(row, text(duration(took)))
		} else {
			row = append(row, nothing)
		}
	}
	return row
}

// outboxes shows the primaries'. A backup's are the same.
func (h *history) outboxes() []line {
	rows := []line{headings("OUTBOX", "CHANNEL", "MESSAGES", "  BYTES")}
	for _, n := range h.nodes {
		if s := n.now.value.Status; s.Role == admin.Primary {
			for _, channel := range outboxes(s) {
				rows = append(rows, line{
					text(n.now.node), text(channel).warnIf(channel == s.FullOutbox),
					amount(float64(s.OutboxMessages[channel])), size(float64(s.OutboxBytes[channel])),
				})
			}
		}
	}
	if len(rows) == 1 {
		return nil
	}
	return tabulate(2, rows...)
}

// chart draws the recent rate of messages, in which a failover is a notch.
func (h *history) chart(width int) []line {
	recent := h.trend[max(0, len(h.trend)-width):]
	if len(recent) == 0 || slices.Max(recent) == 0 {
		return nil
	}
	bars, peak := []rune(" ▁▂▃▄▅▆▇█"), slices.Max(recent)
	drawn := make([]rune, len(recent))
	for i, rate := range recent {
		drawn[i] = bars[int(math.Ceil(rate/peak*float64(len(bars)-1)))]
	}
	return []line{{{"MESSAGES A SECOND, UP TO " + amount(peak).text, faint}}, {{string(drawn), cyan}}}
}
