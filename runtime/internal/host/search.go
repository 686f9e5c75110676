package host

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/live"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/web"
)

const (
	maxPageRows  = 10_000
	maxPageBytes = 4 << 20
	maxPageTime  = time.Second
	// A search rests for this many times as long as it has kept the node's goroutine.
	restPerSlice = 9
)

// searches serves GET /state. They take turns, so that together they cost the node no more than one does.
type searches struct {
	host *Host
	turn chan struct{}
}

// slice is what one visit to the node has found.
type slice struct {
	admin.Page
	schema *model.Schema
	took   time.Duration
}

func (s searches) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	search, err := searchOf(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	first, err := s.visit(r.Context(), nil, nil, search)
	if !obeyed(w, r, err) {
		return
	}
	pattern, err := live.Parse(first.schema, search.Path, search.Where)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	page := admin.Page{Rows: []admin.Row{}}
	for size, end := 0, time.Now().Add(maxPageTime); search.Limit > 0 && size < maxPageBytes && time.Now().Before(end); {
		found, err := s.visit(r.Context(), pattern, first.schema, search)
		if !obeyed(w, r, err) {
			return
		}
		for _, row := range found.Rows {
			size += len(row.Path) + len(row.Value)
		}
		page = admin.Page{Rows: append(page.Rows, found.Rows...), Next: found.Next}
		search.From = found.Next
		search.Limit -= len(found.Rows)
		if page.Next == 0 {
			break
		}
	}
	web.WriteJSON(w, http.StatusOK, page)
}

func searchOf(r *http.Request) (search admin.Search, err error) {
	query := r.URL.Query()
	for name := range query {
		if name != "path" && name != "where" && name != "from" && name != "limit" {
			return search, errors.New("the parameters are path, where, from and limit")
		}
	}
	search = admin.Search{Path: query.Get("path"), Where: query["where"]}
	if search.From, err = strconv.ParseUint(cmp.Or(query.Get("from"), "0"), 10, 32); err != nil {
		return search, errors.New("from must be the next of an earlier page")
	}
	if search.Limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), "1000")); err != nil || search.Limit < 1 || search.Limit > maxPageRows {
		return search, errors.New("limit must be from 1 to 10000")
	}
	return search, nil
}

// visit searches one slice of the state with a pattern of a model. With no pattern, it only learns the model.
func (s searches) visit(ctx context.Context, pattern *live.Pattern, of *model.Schema, search admin.Search) (slice, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return slice{}, errBusy
	}
	found, err := query(ctx, s.host, func(n *node.Node) (slice, error) {
		began := time.Now()
		rows, schema, err := n.LiveState()
		found := slice{schema: schema}
		switch {
		case err != nil, pattern == nil:
		case schema != of:
			err = errors.New("the node has loaded its state afresh; ask for this page again")
		default:
			found.Rows, found.Next, err = pattern.Find(rows, search.From, search.Limit)
		}
		found.took = time.Since(began)
		return found, err
	})
	return found, cmp.Or(err, pace.Sleep(ctx, restPerSlice*found.took))
}
