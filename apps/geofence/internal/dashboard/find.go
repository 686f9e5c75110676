package dashboard

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	usualFound = 100
	maxFound   = 2000
)

// found is the first few things whose ids hold some text, in any letter case.
type found struct {
	Matches []match `json:"matches"`
	Total   int     `json:"total"`

	text, skeleton string
	limit          int
}

type match struct {
	ID       string `json:"id"`
	Route    string `json:"route,omitempty"`
	State    string `json:"state,omitempty"`
	Ignoring bool   `json:"ignoring,omitempty"`
}

// search is what to look for. An empty field matches all.
type search struct {
	text               string
	like               string // an id, which only its look-alikes match
	states             stateSet
	route, zone, group string
	limit              int // zero for usualFound
}

func parseSearch(query url.Values) (search, error) {
	s := search{text: strings.ToLower(query.Get("text")), like: query.Get("like"), route: query.Get("route"), zone: query.Get("zone"), group: query.Get("group")}
	if name := query.Get("state"); name != "" {
		state := slices.Index(stateNames[:], name)
		if state < 0 {
			return s, fmt.Errorf("state is %.20q; it must be one of %s", name, strings.Join(stateNames[:], ", "))
		}
		s.states = 1 << state
	}
	if text := query.Get("limit"); text != "" {
		limit, err := strconv.Atoi(text)
		if err != nil || limit < 1 {
			return s, fmt.Errorf("limit is %.20q; it must be a whole number from 1", text)
		}
		s.limit = min(limit, maxFound)
	}
	return s, nil
}

func (s search) vehicles(entries []entry) found {
	f := s.start()
	for i := range entries {
		if e := &entries[i]; s.takes(e) {
			f.offer(match{ID: e.id, Route: e.route, State: stateNames[e.state], Ignoring: e.states.has(ignoring)})
		}
	}
	return f
}

func (s search) takes(e *entry) bool {
	return e.states&s.states == s.states && (s.route == "" || s.route == e.route) &&
		(s.zone == "" || slices.Contains(e.zones, s.zone)) && (s.group == "" || slices.Contains(e.groups, s.group))
}

func (s search) places(ids []string) found {
	f := s.start()
	for _, id := range ids {
		f.offer(match{ID: id})
	}
	return f
}

func (s search) start() found {
	return found{Matches: []match{}, text: s.text, skeleton: skeletonOf(s.like), limit: cmp.Or(s.limit, usualFound)}
}

// skeletonOf returns what look-alike ids share: their letters and digits, in lower case. An id with neither is its own skeleton.
func skeletonOf(id string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, id), id)
}

func (f *found) offer(m match) {
	if f.text != "" && !strings.Contains(strings.ToLower(m.ID), f.text) || f.skeleton != "" && skeletonOf(m.ID) != f.skeleton {
		return
	}
	if f.Total++; len(f.Matches) == f.limit && f.compare(m, f.Matches[f.limit-1]) > 0 {
		return
	}
	at, _ := slices.BinarySearchFunc(f.Matches, m, f.compare)
	f.Matches = slices.Insert(f.Matches, at, m)
	f.Matches = f.Matches[:min(len(f.Matches), f.limit)]
}

// compare puts the very id that was asked for first, and bus-2 before bus-10.
func (f *found) compare(a, b match) int {
	if exact := len(a.ID) == len(f.text); exact != (len(b.ID) == len(f.text)) {
		if exact {
			return -1
		}
		return 1
	}
	return cmp.Or(strings.Compare(stem(a.ID), stem(b.ID)), len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID))
}

func stem(id string) string {
	return strings.TrimRightFunc(id, func(r rune) bool { return r >= '0' && r <= '9' })
}
