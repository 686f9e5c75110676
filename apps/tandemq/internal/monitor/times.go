package monitor

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
)

const (
	usualMessages = 50
	maxMessages   = 1000
	maxDownloads  = 16 // of one message
)

// message is when one was uploaded and downloaded.
type message struct {
	Sequence  uint64     `json:"sequence"`
	Bytes     int        `json:"bytes"`
	Uploaded  time.Time  `json:"uploaded"`
	Downloads []download `json:"downloads"`

	aside bool // as its run was stored
}

type download struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
}

// timesOf returns those of the messages that a request asks for, or else of the latest.
func timesOf(q *queue.Queue, r *http.Request) ([]message, error) {
	p := frontend.ParametersOf(r, "from", "limit")
	limit, next := cmp.Or(p.Number("limit"), usualMessages), q.Next()
	if limit > maxMessages {
		p.Want("limit", "no more than "+strconv.Itoa(maxMessages))
	}
	reader := q.Read(cmp.Or(p.Number("from"), next-min(limit, next)))
	if p.Err() != nil {
		return nil, p.Err()
	}
	defer reader.Release()
	messages, latest := []message{}, q.Downloads()
	for uint64(len(messages)) < limit {
		run, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for sequence, body := range run.Until(run.First + limit - uint64(len(messages))).All() {
			messages = append(messages, message{sequence, len(body), run.Time(), downloadsOf(sequence, latest), run.Aside})
		}
	}
	return messages, nil
}

func downloadsOf(sequence uint64, latest []queue.Download) []download {
	found := []download{}
	for _, d := range latest {
		if d.First <= sequence && sequence < d.First+uint64(d.Count) && len(found) < maxDownloads {
			found = append(found, download{d.At, d.By})
		}
	}
	return found
}

func listTimes(w http.ResponseWriter, r *http.Request, q *queue.Queue) error {
	messages, err := timesOf(q, r)
	return frontend.Answer(w, map[string][]message{"messages": messages}, err)
}
