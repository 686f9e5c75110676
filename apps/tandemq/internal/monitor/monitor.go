// Package monitor shows how queues are doing, as JSON, as metrics and as pages: see docs/tandemq.md.
package monitor

import (
	"net/http"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/transport/secure"
)

type monitor struct {
	*frontend.API
	surveying sync.Mutex // a survey is large, so there is one at a time
}

// AddRoutes adds the monitor's.
func AddRoutes(api *frontend.API) {
	m := &monitor{API: api}
	api.Handle("GET /v1/queues", secure.Read, m.list)
	api.Handle("GET /v1/queues/{queue}/info", secure.Read, api.OnQueue(describe))
	api.Handle("GET /v1/queues/{queue}/times", secure.Read, api.OnQueue(listTimes))
	api.Handle("GET /metrics", secure.Read, m.metrics)
	api.Handle("GET /{$}", secure.Read, m.frontPage)
	api.Handle("GET /queues/{queue}", secure.Read, api.OnQueue(queuePage))
}

// info is a queue at one moment.
type info struct {
	Name    string    `json:"name"`
	ID      string    `json:"id"`
	Created time.Time `json:"created"`

	First uint64 `json:"first"`
	Next  uint64 `json:"next"`
	Bytes int64  `json:"bytes"`

	Waiting       uint64  `json:"waiting"`
	InFlight      uint64  `json:"in_flight"`
	Delayed       uint64  `json:"delayed"`
	Waiters       int     `json:"waiters"`
	OldestSeconds float64 `json:"oldest_seconds"`
	Downloads     uint64  `json:"downloads"`

	KeepAge      string `json:"keep_age"`
	KeepBytes    int64  `json:"keep_bytes"`
	KeepConsumed bool   `json:"keep_consumed"`
}

func infoOf(q *queue.Queue) (*info, error) {
	s, err := q.Stats()
	if err != nil {
		return nil, err
	}
	setup := q.Setup()
	i := &info{
		Name: q.Name(), ID: setup.Identity.String(), Created: setup.Created.UTC(), First: s.First, Next: s.Next, Bytes: s.Bytes,
		Waiting: s.Waiting, InFlight: s.InFlight, Delayed: s.Delayed, Waiters: s.Waiters, Downloads: q.Downloaded(),
		KeepAge: setup.KeepAge.String(), KeepBytes: setup.KeepBytes, KeepConsumed: setup.KeepConsumed,
	}
	oldest, err := q.Oldest(s)
	if err == nil && !oldest.IsZero() {
		i.OldestSeconds = float64(max(time.Since(oldest), 0).Milliseconds()) / 1000
	}
	return i, err
}

func (m *monitor) survey() ([]*info, error) {
	m.surveying.Lock()
	defer m.surveying.Unlock()
	return queue.Survey(m.Store, infoOf)
}

func (m *monitor) list(w http.ResponseWriter, _ *http.Request) error {
	all, err := m.survey()
	return frontend.Answer(w, map[string][]*info{"queues": all}, err)
}

func describe(w http.ResponseWriter, _ *http.Request, q *queue.Queue) error {
	i, err := infoOf(q)
	return frontend.Answer(w, i, err)
}
