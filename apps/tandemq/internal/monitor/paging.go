package monitor

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

// pagesAround says which messages a page shows, and links to the other pages.
func pagesAround(q *queue.Queue, i *info, shown []message, r *http.Request) []cell {
	limit := cmp.Or(frontend.ParametersOf(r, "from", "limit").Number("limit"), usualMessages)
	latest := fmt.Sprint("?limit=", limit)
	from := func(sequence uint64) string { return fmt.Sprint(latest, "&from=", max(sequence, i.First)) }
	before := func(sequence uint64) string { return from(sequence - min(limit, sequence)) }
	first, next := i.Next, i.Next
	cells := []cell{{text: "No messages are kept here."}}
	if len(shown) > 0 {
		first = shown[0].Sequence
		next = shown[len(shown)-1].Sequence + 1
		cells[0].text = fmt.Sprintf("Messages %s to %s, of %s kept.", progress.Grouped(first), progress.Grouped(next-1), progress.Grouped(i.Next-i.First))
	}
	if next < i.Next {
		cells = append(cells, cell{"Latest", latest}, cell{"Newer", from(next)})
	}
	if first > i.First {
		cells = append(cells, cell{"Older", before(first)}, cell{"Oldest", from(i.First)})
	}
	if downloads := q.Downloads(); len(downloads) > 0 {
		last := downloads[len(downloads)-1]
		cells = append(cells, cell{"Latest download", before(last.First + uint64(last.Count))})
	}
	return cells
}
