package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
)

// Search asks for some of a node's live state.
type Search struct {
	Path  string   // such as accounts/*/holds; * stands for any key
	Where []string // conditions that must all hold, such as available<0
	From  uint64   // the Next of the page before
	Limit int      // on the page's rows; by default 1,000, and at most 10,000
}

// Row is an entity, an item of a collection, or one field.
type Row struct {
	Path   string          `json:"path"`
	Value  json.RawMessage `json:"value"`            // of an entity, its plain fields
	Counts map[string]int  `json:"counts,omitempty"` // the sizes of an entity's collections
}

// Page is part of what a [Search] finds. It may be empty and still not be the last.
type Page struct {
	Rows []Row  `json:"rows"`
	Next uint64 `json:"next,omitempty"` // zero after the last page
}

// State returns one page of a search of the node's shard. The node must be the primary, or a backup in sync.
func (n Node) State(ctx context.Context, s Search) (page Page, err error) {
	query := url.Values{"path": {s.Path}, "where": s.Where, "from": {fmt.Sprint(s.From)}}
	if s.Limit != 0 {
		query.Set("limit", fmt.Sprint(s.Limit))
	}
	err = readLines(ctx, n, "/state?"+query.Encode(), func(only Page) error {
		page = only
		return nil
	})
	return page, err
}
