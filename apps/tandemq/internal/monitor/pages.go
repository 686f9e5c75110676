package monitor

import (
	"bufio"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/internal/progress"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const pageHead = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><meta http-equiv="refresh" content="5">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100%; margin-bottom: 2rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; text-align: right; vertical-align: top; border-bottom: 1px solid #8884; white-space: pre-line }
th:first-child, td:first-child { text-align: left }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.2rem; margin-bottom: 1rem }
.wide { overflow-x: auto }
h1, a { overflow-wrap: anywhere }
td a { display: inline-block; min-width: 6rem }
</style>
`

// page escapes all that it is given.
type page struct{ out *bufio.Writer }

// cell is text, with a link if it has one.
type cell struct{ text, link string }

func newPage(w http.ResponseWriter, title string) page {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	p := page{bufio.NewWriter(w)}
	fmt.Fprintf(p.out, "%s<title>%s</title>\n<h1>%[2]s</h1>\n", pageHead, html.EscapeString(title))
	return p
}

func (p page) end() { _ = p.out.Flush() } // there is nobody left to tell

func (p page) element(tag string, c cell) {
	text := html.EscapeString(c.text)
	if c.link != "" {
		text = `<a href="` + html.EscapeString(c.link) + `">` + text + "</a>"
	}
	fmt.Fprintf(p.out, "<%s>%s</%[1]s>", tag, text)
}

func (p page) links(all []cell) {
	fmt.Fprint(p.out, "<nav>")
	for _, link := range all {
		p.element("span", link)
	}
	fmt.Fprint(p.out, "</nav>\n")
}

func (p page) table(headings []string, rows int, row func(int) []cell) {
	fmt.Fprint(p.out, `<div class="wide"><table><tr>`)
	for _, heading := range headings {
		p.element("th", cell{text: heading})
	}
	for i := range rows {
		fmt.Fprint(p.out, "\n<tr>")
		for _, c := range row(i) {
			p.element("td", c)
		}
	}
	fmt.Fprint(p.out, "</table></div>\n")
}

func (p page) queues(all []*info) {
	p.table([]string{"Queue", "Waiting", "In flight", "Delayed", "Oldest", "Uploads", "Downloads", "Bytes"}, len(all), func(n int) []cell {
		i := all[n]
		oldest := time.Duration(i.OldestSeconds * float64(time.Second)).Round(time.Second)
		return []cell{
			{i.Name, "/queues/" + url.PathEscape(i.Name)}, number(i.Waiting), number(i.InFlight), number(i.Delayed),
			{text: oldest.String()}, number(i.Next - 1), number(i.Downloads), number(uint64(i.Bytes)),
		}
	})
}

func number(n uint64) cell { return cell{text: progress.Grouped(n)} }

func (m *monitor) frontPage(w http.ResponseWriter, _ *http.Request) error {
	all, err := m.survey()
	if err != nil {
		return err
	}
	p := newPage(w, "tandemq")
	defer p.end()
	if p.queues(all); len(all) == 0 {
		p.element("p", cell{text: "There is no queue yet. A POST to /v1/queues/NAME makes one."})
	}
	return nil
}

func queuePage(w http.ResponseWriter, r *http.Request, q *queue.Queue) error {
	i, err := infoOf(q)
	if err != nil {
		return err
	}
	messages, err := timesOf(q, r)
	if err != nil {
		return err
	}
	stored := make([]queue.Stored, len(messages))
	for n := range messages {
		stored[n] = queue.Stored{Sequence: messages[n].Sequence, Aside: messages[n].aside}
	}
	stages, err := q.ProgressOf(stored)
	if err != nil {
		return err
	}
	p := newPage(w, q.Name())
	defer p.end()
	p.element("p", cell{"All queues", "/"})
	p.queues([]*info{i})
	p.links(pagesAround(q, i, messages, r))
	p.table([]string{"Message", "State", "Bytes", "Uploaded (UTC)", "Downloaded"}, len(messages), func(n int) []cell {
		one := &messages[len(messages)-1-n]
		var downloads []string
		for _, d := range one.Downloads {
			downloads = append(downloads, fmt.Sprintf("%v later, by %s", d.At.Sub(one.Uploaded).Round(10*time.Microsecond), d.By))
		}
		stage := stages[len(messages)-1-n]
		state := string(stage)
		if len(downloads) == 0 && (stage == queue.Taken || stage == queue.InFlight) {
			state += ", time unknown"
		}
		return []cell{
			number(one.Sequence), {text: state}, number(uint64(one.Bytes)),
			{text: one.Uploaded.Format(time.DateTime + ".000")}, {text: strings.Join(downloads, "\n")},
		}
	})
	return nil
}
