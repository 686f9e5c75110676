package demo

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// scrape reads a node's metrics as a monitoring system would, until ctx ends, and counts the times that it could.
func (d *demo) scrape(ctx context.Context, node admin.Node) {
	transport := node.Credentials.Transport()
	defer transport.CloseIdleConnections()
	request, err := node.Credentials.NewRequest(ctx, http.MethodGet, node.Address, "/metrics", nil)
	for ticks := time.Tick(d.options.Scrape); err == nil; _, err = pace.Receive(ctx, ticks) {
		if response, err := transport.RoundTrip(request); err == nil {
			if _, err := io.Copy(io.Discard, response.Body); err == nil && response.StatusCode == http.StatusOK {
				d.scrapes.Add(1)
			}
			response.Body.Close()
		}
	}
}
