package api

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
)

// Status returns how much the system holds.
func (c *Client) Status(ctx context.Context) (*Status, error) {
	return call[Status](ctx, c, http.MethodGet, "status", nil, nil)
}

// Settings returns them all.
func (c *Client) Settings(ctx context.Context) (*Settings, error) {
	return call[Settings](ctx, c, http.MethodGet, "settings", nil, nil)
}

// ChangeSettings changes those that are given, and returns them all.
func (c *Client) ChangeSettings(ctx context.Context, given *Settings) (*Settings, error) {
	return call(ctx, c, http.MethodPatch, "settings", nil, given)
}

// Alerts returns a page of the history.
func (c *Client) Alerts(ctx context.Context, query url.Values) (*AlertPage, error) {
	return call[AlertPage](ctx, c, http.MethodGet, "alerts", query, nil)
}

// Collection is the requests about one kind of thing.
type Collection[T any] struct {
	client *Client
	plural string
}

// Vehicles returns the requests about them.
func (c *Client) Vehicles() Collection[Vehicle] { return Collection[Vehicle]{c, "vehicles"} }

// Assignments returns the requests about them. Each goes by its vehicle's id.
func (c *Client) Assignments() Collection[Assignment] {
	return Collection[Assignment]{c, "assignments"}
}

// Groups returns the requests about them.
func (c *Client) Groups() Collection[Group] { return Collection[Group]{c, "groups"} }

// Routes returns the requests about them.
func (c *Client) Routes() Collection[Route] { return Collection[Route]{c, "routes"} }

// Zones returns the requests about them.
func (c *Client) Zones() Collection[Zone] { return Collection[Zone]{c, "zones"} }

// Webhooks returns the requests about them.
func (c *Client) Webhooks() Collection[Webhook] { return Collection[Webhook]{c, "webhooks"} }

// List returns them all, from as many pages as it takes.
func (c Collection[T]) List(ctx context.Context) ([]T, error) {
	all := []T{}
	for query := (url.Values{}); ; {
		page, err := call[map[string]json.RawMessage](ctx, c.client, http.MethodGet, c.plural, query, nil)
		if err != nil {
			return nil, err
		}
		var things []T
		if err := json.Unmarshal((*page)[c.plural], &things); err != nil {
			return nil, fmt.Errorf("the answer has no list of %s: %w", c.plural, err)
		}
		all = append(all, things...)
		var next string
		if json.Unmarshal((*page)["next"], &next) != nil || next == "" {
			return all, nil //nolint:nilerr // the last page has no next
		}
		query.Set("cursor", next)
	}
}

// Add adds a thing whose id is not taken.
func (c Collection[T]) Add(ctx context.Context, thing *T) (*T, error) {
	return call(ctx, c.client, http.MethodPost, c.plural, nil, thing)
}

// Get returns a thing.
func (c Collection[T]) Get(ctx context.Context, id string) (*T, error) {
	return c.at(ctx, http.MethodGet, id, nil)
}

// Put adds a thing, or replaces it.
func (c Collection[T]) Put(ctx context.Context, id string, thing *T) (*T, error) {
	return c.at(ctx, http.MethodPut, id, thing)
}

// Change changes the fields that are given.
func (c Collection[T]) Change(ctx context.Context, id string, given *T) (*T, error) {
	return c.at(ctx, http.MethodPatch, id, given)
}

// Remove removes a thing.
func (c Collection[T]) Remove(ctx context.Context, id string) error {
	_, err := c.at(ctx, http.MethodDelete, id, nil)
	return err
}

func (c Collection[T]) at(ctx context.Context, method, id string, thing *T) (*T, error) {
	if err := fleet.CheckID(id); err != nil { // or it could name another path
		return nil, &Error{Status: http.StatusBadRequest, Message: err.Error()}
	}
	return call(ctx, c.client, method, c.plural+"/"+url.PathEscape(id), nil, thing)
}

// Import sends a file.
func (c Collection[T]) Import(ctx context.Context, query url.Values, file io.Reader) (*Import, error) {
	return fetch[Import](ctx, c.client, http.MethodPost, c.plural+"/import", query, file)
}

// Export copies all the routes or zones, as GeoJSON.
func (c Collection[T]) Export(ctx context.Context, to io.Writer) error {
	return c.client.download(ctx, "export", c.plural+".geojson", nil, to)
}
