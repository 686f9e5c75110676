package watch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	statusTimeout = 5 * time.Second
	remarkWidth   = 80
)

// Status prints the nodes that answer, as a table or as a JSON object each.
// Its error names the others.
func Status(ctx context.Context, w io.Writer, nodes []admin.Node, asJSON bool) (err error) {
	answers := askAll(ctx, nodes, statusTimeout, admin.Node.Status)
	var failures []error
	for _, a := range answers {
		if a.err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", a.node, a.err))
		}
	}
	if asJSON {
		err = printJSON(w, answers)
	} else if len(failures) < len(answers) {
		err = printLines(w, statusTable(answers))
	}
	return errors.Join(append(failures, err)...)
}

func printJSON(w io.Writer, answers []answer[admin.Status]) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	for _, a := range answers {
		if a.err != nil {
			continue
		}
		if err := encoder.Encode(struct {
			Address string `json:"address"`
			admin.Status
		}{a.node, a.value}); err != nil {
			return err
		}
	}
	return nil
}

func printLines(w io.Writer, lines []line) error {
	for _, l := range lines {
		if _, err := fmt.Fprintln(w, l.render(math.MaxInt, printable.WantsColour(w))); err != nil {
			return err
		}
	}
	return nil
}

type statusRow struct {
	name string
	cell func(admin.Status) span
}

var statusRows = []statusRow{
	{"model", func(s admin.Status) span { return text(s.Model) }},
	{"epoch", func(s admin.Status) span { return exact(s.Epoch) }},
	{"record", func(s admin.Status) span { return exact(s.Record) }},
	{"replication lag", replicationLag},
	{"sync lag", func(s admin.Status) span { return lag(s.SyncLag) }},
	{"messages", func(s admin.Status) span { return exact(s.Processed) }},
	{"duplicates", func(s admin.Status) span { return exact(s.Duplicates) }},
	{"dead letters", func(s admin.Status) span { return exact(s.DeadLettersWaiting).warnIf(s.DeadLettersWaiting > 0) }},
	{"entities", func(s admin.Status) span { return exact(uint64(s.Entities)) }},
	{"timers", func(s admin.Status) span { return exact(uint64(s.Timers)) }},
	{"effects", func(s admin.Status) span { return exact(uint64(s.Effects)) }},
	{"waiting callers", func(s admin.Status) span { return exact(uint64(s.WaitingCallers)) }},
	{"clients", func(s admin.Status) span {
		return exact(uint64(s.Connections.Senders + s.Connections.Callers + s.Connections.Subscribers))
	}},
	{"snapshot", func(s admin.Status) span { return size(float64(s.SnapshotBytes)) }},
	{"journal since", func(s admin.Status) span { return size(float64(s.JournalBytes)) }},
}

// statusTable has a column for each node.
func statusTable(answers []answer[admin.Status]) []line {
	rows := []line{{text("")}, headings("role")}
	var remarks []line
	var channels []string
	for _, a := range answers {
		rows[0], rows[1] = append(rows[0], span{a.node, bold}), append(rows[1], roleOr(a.value, a.err))
		channels = append(channels, outboxes(a.value)...)
		for _, trouble := range troubles(a.value) {
			remarks = append(remarks, wrap(span{a.node, yellow}, trouble, remarkWidth)...)
		}
	}
	wanted := slices.Clone(statusRows)
	slices.Sort(channels)
	for _, channel := range slices.Compact(channels) {
		wanted = append(wanted, statusRow{"outbox " + channel, func(s admin.Status) span { return exact(s.OutboxMessages[channel]) }})
	}
	for _, r := range wanted {
		row := headings(r.name)
		for _, a := range answers {
			if a.err == nil {
				row = append(row, r.cell(a.value))
			} else {
				row = append(row, nothing)
			}
		}
		rows = append(rows, row)
	}
	return paragraphs(tabulate(1, rows...), remarks)
}

func roleOr(s admin.Status, err error) span {
	if err != nil {
		return down
	}
	return role(s)
}
