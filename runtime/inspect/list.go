package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/datadir"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// List writes a table of the journal's files. If some files are damaged, it lists what it can and then
// returns the error.
func (f Folder) List(ctx context.Context, w io.Writer) error {
	return f.read(ctx, w, func(s *session) (damage error) {
		fmt.Fprintf(s.out, "%s: cluster %s, records %d to %d, stable to %d\n\n",
			filepath.Dir(s.Snapshots[0].Name), cmp.Or(printable.Escape(s.Node.Cluster), "none"), min(s.First()+1, s.Last), s.Last, s.Stable)
		table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "FILE\tBYTES\tRECORDS\tEPOCHS\tFROM\tTO\tMODEL")
		files := slices.Concat(s.Segments, s.Snapshots) // the segment comes first if it starts at the snapshot's record
		slices.SortStableFunc(files, func(a, b journal.File) int { return cmp.Compare(a.Seq, b.Seq) })
		for _, file := range files {
			var c content
			if slices.Contains(s.Snapshots, file) {
				damage = errors.Join(damage, c.readSnapshot(file))
			} else {
				damage = errors.Join(damage, c.readSegment(ctx, s.View, file))
			}
			fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s\n", filepath.Base(file.Name), file.Size(),
				between(c.first.Seq, c.last.Seq), between(c.first.Epoch, c.last.Epoch), clock(c.from), clock(c.to), c.model)
		}
		return errors.Join(table.Flush(), damage, s.listHolds())
	})
}

func (s *session) listHolds() error {
	holds, err := journal.Holds(journal.ReadOnly{}, datadir.Journal(s.Dir))
	for _, hold := range holds {
		if hold.After.Seq < s.First() {
			fmt.Fprintf(s.out, "\nreader %s is at record %d, and its hold has lapsed", printable.Escape(hold.Name), hold.After.Seq)
		} else {
			fmt.Fprintf(s.out, "\nreader %s holds what follows record %d, within %d MiB", printable.Escape(hold.Name), hold.After.Seq, hold.Bytes>>20)
		}
	}
	if len(holds) > 0 {
		fmt.Fprintln(s.out)
	}
	return err
}

// content is what a file holds.
type content struct {
	first, last journal.Position
	from, to    time.Time
	model       string // the last that it names
}

func (c *content) readSnapshot(file journal.File) error {
	head, err := replay.ReadHead(file)
	*c = (content{first: head.Position, last: head.Position, to: head.Time})
	if head.Schema != nil {
		c.model = describeModel(head.Schema)
	}
	return err
}

func (c *content) readSegment(ctx context.Context, view *journal.View, file journal.File) error {
	last := view.Last
	if i := slices.Index(view.Segments, file); i+1 < len(view.Segments) {
		last = min(last, view.Segments[i+1].Seq-1)
	}
	for seq, records := file.Seq, view.Records(file.Seq-1); seq <= last; seq++ {
		record, err := records.Next()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		c.last, c.to = record.Position, record.Time()
		if seq == file.Seq {
			c.first, c.from = c.last, c.to
		}
		if schema, err := replay.ModelOf(record); err != nil {
			return records.Blame(err)
		} else if schema != nil {
			c.model = describeModel(schema)
		}
	}
	return nil
}

// describeModel tells its versions apart, which have no numbers.
func describeModel(schema *model.Schema) string {
	return fmt.Sprintf("%s@%08x", printable.Escape(schema.Name), xxhash.Sum64String(schema.Encode())>>32)
}

func between(first, last uint64) string {
	if first == last {
		return fmt.Sprint(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

func clock(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(time.RFC3339)
}
