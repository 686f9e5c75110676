// Package sites carries out "tandem site".
package sites

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// The nodes of a lost site may not answer at all.
const statusTimeout = 3 * time.Second

// Operator acts on some nodes, of either site and of any number of clusters.
type Operator struct {
	Nodes        []admin.Node
	Out, Notices io.Writer
}

// sighting is a node's status, or why it gave none.
type sighting struct {
	node admin.Node
	admin.Status
	err error
}

func (o Operator) survey(ctx context.Context) []sighting {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	all, _ := pace.Parallel(o.Nodes, func(node admin.Node) (sighting, error) {
		status, err := node.Status(ctx)
		if err != nil {
			err = fmt.Errorf("%s does not answer: %w", node, err)
		} else if status.Site == nil {
			err = fmt.Errorf("%s has no other site; start it with --other-site", node)
		}
		return sighting{node, status, err}, nil
	})
	return all
}

// Status prints a row for each node, and fails if any does not answer.
func (o Operator) Status(ctx context.Context) (err error) {
	table := tabwriter.NewWriter(o.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NODE\tSITE\tROLE\tRECORD\tLINK\tLAG")
	var notes strings.Builder
	for _, s := range o.survey(ctx) {
		if err = errors.Join(err, s.err); s.err != nil {
			fmt.Fprintf(table, "%s\t-\t-\t-\t-\t-\n", s.node)
			continue
		}
		link, lag := s.link()
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n", s.node, s.side(), s.Role, s.Record, link, lag)
		if s.Role == admin.Waiting {
			fmt.Fprintf(&notes, "%s waits for %s\n", s.node, s.WaitsFor)
		}
		if s.Site.Trouble != "" && s.Role != admin.Backup {
			fmt.Fprintf(&notes, "%s: %s\n", s.node, s.Site.Trouble)
		}
		for _, dir := range s.Site.SetAside {
			first, _, _ := strings.Cut(dir[strings.LastIndexAny(dir, `/\`)+1:], "-") // of the node's system, which may not be this one
			fmt.Fprintf(&notes, "%s has set aside records that the other site never had: tandem journal print %s --from %s\n", s.node, dir, first)
		}
	}
	err = errors.Join(err, table.Flush())
	_, unwritten := io.WriteString(o.Out, notes.String())
	return errors.Join(err, unwritten)
}

func (s sighting) side() string {
	if s.Cluster == "" {
		return "-"
	} else if s.Site.Standby {
		return "standby"
	}
	return "primary"
}

func (s sighting) link() (link, lag string) {
	switch {
	case s.Role != admin.Primary && s.Role != admin.Standby:
		return "-", "-"
	case !s.Site.Linked:
		link = "down"
	case s.Site.Copying:
		link = "copying"
	default:
		link = "up"
	}
	return link, fmt.Sprintf("%d records, %.2f s", s.Site.Lag.Records, float64(s.Site.Lag.Micros)/1e6)
}
