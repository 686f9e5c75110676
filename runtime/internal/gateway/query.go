package gateway

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/transport"
)

// queryOf returns a request's parameters. A misspelt one is refused, since
// ignoring it could mean reading a channel from its start again.
func queryOf(r *http.Request, known ...string) (url.Values, error) {
	if r.URL.RawQuery == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the query: %v", err)
	}
	for name, values := range query {
		switch {
		case len(known) == 0:
			return nil, refuse(http.StatusBadRequest, "unknown parameter %.60q; none is taken here", name)
		case !slices.Contains(known, name):
			return nil, refuse(http.StatusBadRequest, "unknown parameter %.60q; %s", name, model.Suggest(name, known))
		case len(values) > 1:
			return nil, refuse(http.StatusBadRequest, "the parameter %s is given twice", name)
		}
	}
	return query, nil
}

// parsePosition is the reverse of Position.String. what says where the text came from.
func parsePosition(what, text string) (transport.Position, error) {
	epochText, seqText, _ := strings.Cut(text, ":")
	epoch, badEpoch := strconv.ParseUint(epochText, 10, 64)
	seq, badSeq := strconv.ParseUint(seqText, 10, 64)
	if badEpoch != nil || badSeq != nil {
		return transport.Position{}, refuse(http.StatusBadRequest, "%s: %.60q is not a position such as 2:17", what, text)
	}
	return transport.Position{Epoch: epoch, Seq: seq}, nil
}

// span is the part of a channel that a reader wants.
type span struct {
	after  transport.Position
	follow bool
	limit  uint64
}

func spanOf(r *http.Request) (s span, err error) {
	query, err := queryOf(r, "after", "follow", "limit")
	if err != nil {
		return s, err
	}
	if s.follow, err = strconv.ParseBool(cmp.Or(query.Get("follow"), "true")); err != nil {
		return s, refuse(http.StatusBadRequest, "follow: %.60q is not true or false", query.Get("follow"))
	}
	s.limit = math.MaxUint64
	if query.Has("limit") {
		if s.limit, err = strconv.ParseUint(query.Get("limit"), 10, 64); err != nil || s.limit == 0 {
			return s, refuse(http.StatusBadRequest, "limit: %.60q is not a number from 1 up", query.Get("limit"))
		}
	}
	// A browser reconnects to the URL that it began with, so the header is the later of the two.
	if id := r.Header.Get("Last-Event-ID"); id != "" {
		s.after, err = parsePosition("Last-Event-ID", id)
	} else if after := query.Get("after"); after != "" {
		s.after, err = parsePosition("after", after)
	}
	return s, err
}
