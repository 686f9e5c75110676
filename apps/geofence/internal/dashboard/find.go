package dashboard

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

const maxFound = 100

// found is the first few things whose ids hold some text, in any letter case.
type found struct {
	Matches []match `json:"matches"`
	Total   int     `json:"total"`

	text string
}

type match struct {
	ID    string `json:"id"`
	Route string `json:"route,omitempty"`
	State string `json:"state,omitempty"`
}

// search is what to look for. An empty field matches all.
type search struct{ text, state, route, zone string }

func parseSearch(query url.Values) (search, error) {
	s := search{strings.ToLower(query.Get("text")), query.Get("state"), query.Get("route"), query.Get("zone")}
	if s.state != "" && !slices.Contains(stateNames[:], s.state) {
		return s, fmt.Errorf("state is %.20q; it must be one of %s", s.state, strings.Join(stateNames[:], ", "))
	}
	return s, nil
}

func (s search) vehicles(entries []entry) found {
	f := found{Matches: []match{}, text: s.text}
	for i := range entries {
		e := &entries[i]
		if (s.state == "" || s.state == stateNames[e.state]) && (s.route == "" || s.route == e.route) && (s.zone == "" || slices.Contains(e.zones, s.zone)) {
			f.offer(match{ID: e.id, Route: e.route, State: stateNames[e.state]})
		}
	}
	return f
}

func (s search) places(ids []string) found {
	f := found{Matches: []match{}, text: s.text}
	for _, id := range ids {
		f.offer(match{ID: id})
	}
	return f
}

func (f *found) offer(m match) {
	if f.text != "" && !strings.Contains(strings.ToLower(m.ID), f.text) {
		return
	}
	if f.Total++; len(f.Matches) == maxFound && f.compare(m, f.Matches[maxFound-1]) > 0 {
		return
	}
	at, _ := slices.BinarySearchFunc(f.Matches, m, f.compare)
	f.Matches = slices.Insert(f.Matches, at, m)
	f.Matches = f.Matches[:min(len(f.Matches), maxFound)]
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
