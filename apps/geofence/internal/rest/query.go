package rest

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/model"
)

const maxPage = 1000

// parameters say how to read each that a path takes.
type parameters map[string]func(string) error

// read takes an empty value for one that is absent, as a form sends it.
func (p parameters) read(r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return invalidField("the query", err)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		read, known := p[name]
		if !known {
			return invalid(fmt.Errorf("unknown parameter %.100q; %s", name, model.Suggest(name, slices.Sorted(maps.Keys(p)))))
		} else if len(query[name]) > 1 && name != "event" && name != "column" {
			return invalidField(name, errors.New("it is given more than once"))
		}
		values := query[name]
		if name == "event" {
			values = []string{strings.Join(values, ",")}
		}
		for _, value := range slices.DeleteFunc(values, func(value string) bool { return value == "" }) {
			if err := read(value); err != nil {
				return invalidField(name, err)
			}
		}
	}
	return nil
}

func into[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*target, err = parse(text)
		return err
	}
}

func text(value string) (string, error) { return value, nil }

func whole[N uint16 | uint64](value string) (N, error) {
	n, err := strconv.ParseUint(value, 10, 64)
	if err != nil || uint64(N(n)) != n {
		return 0, fmt.Errorf("%.40q is not a whole number in range", value)
	}
	return N(n), nil
}

// pageLimit allows more than a page may hold: the answer says where to go on from.
func pageLimit(value string) (int, error) {
	limit, err := strconv.Atoi(value)
	if err != nil || limit < 1 {
		return 0, fmt.Errorf("%.40q is not a whole number above 0", value)
	}
	return min(limit, maxPage), nil
}

func readPaging(r *http.Request) (cursor string, limit int, err error) {
	err = parameters{"cursor": into(&cursor, text), "limit": into(&limit, pageLimit)}.read(r)
	return cursor, cmp.Or(limit, maxPage), err
}

var errCursor = &api.Error{Status: http.StatusBadRequest, Message: `cursor: it must be the "next" of an earlier page`}

// placeCursor can be put in a URL as it is, whatever the id holds.
func placeCursor(next fleet.PlaceID) string {
	return base64.RawURLEncoding.EncodeToString([]byte(next.String()))
}

func parsePlaceCursor(cursor string) (fleet.PlaceID, error) {
	if id, err := base64.RawURLEncoding.DecodeString(cursor); err == nil {
		if from, err := fleet.ParsePlaceID(string(id)); err == nil {
			return from, nil
		}
	}
	return fleet.PlaceID{}, errCursor
}
