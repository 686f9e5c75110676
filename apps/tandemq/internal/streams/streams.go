// Package streams serves queues as sequenced logs over HTTP: see docs/tandemq-streams.md.
package streams

import (
	"errors"
	"net/http"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/transport/secure"
)

var errDeleted = frontend.Refuse(http.StatusPreconditionFailed, "the queue with that id has been deleted")

type server struct {
	*frontend.API
	usual queue.Settings
}

// AddRoutes adds those of streams. A queue that they make has the usual settings.
func AddRoutes(api *frontend.API, usual queue.Settings) {
	s := &server{api, usual}
	api.Handle("POST /v1/queues/{queue}", secure.Write, s.write)
	api.Handle("GET /v1/queues/{queue}/producers/{name}", 0, api.OnQueue(describeProducer)) // producers and replicators both ask
	api.Handle("GET /v1/queues/{queue}", secure.Read, s.read)
	api.Handle("GET /v1/queues/{queue}/messages/{sequence}", secure.Read, api.OnQueue(readOne))
	api.Handle("GET /v1/queues/{queue}/skipped", secure.Read, s.listSkipped)
	api.Handle("POST /v1/queues/{queue}/skipped", secure.Admin, s.skip)
	api.Handle("PUT /v1/queues/{queue}/settings", secure.Admin, s.configure)
	api.Handle("DELETE /v1/queues/{queue}/messages", secure.Admin, s.removal((*queue.Queue).Purge))
	api.Handle("DELETE /v1/queues/{queue}", secure.Admin, s.removal((*queue.Queue).Delete))
}

// find returns a request's queue. Unless id is empty, no other of that name will do.
func (s *server) find(r *http.Request, id string) (*queue.Queue, error) {
	q, err := s.QueueOf(r)
	if id != "" && (errors.Is(err, queue.ErrNoQueue) || err == nil && idOf(q) != id) {
		return nil, errDeleted
	}
	return q, err
}

func idOf(q *queue.Queue) string { return q.Setup().Identity.String() }
