package gateway

import (
	"net/http"
	"sync/atomic"
)

// quota is a limit that refuses at once what would pass it.
type quota struct {
	limit int64
	of    string
	used  atomic.Int64
}

func (q *quota) take() error {
	if q.used.Add(1) > q.limit {
		q.give()
		return refuse(http.StatusTooManyRequests, "this node has its limit of %d %s", q.limit, q.of)
	}
	return nil
}

func (q *quota) give() { q.used.Add(-1) }
