package frontend

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/timetext"
)

// Parameters is a URL's query. Each method returns the zero value for one that is absent or wrong.
type Parameters struct {
	values url.Values
	err    error // the first
}

// ParametersOf returns a request's, of which only some names are known.
func ParametersOf(r *http.Request, known ...string) *Parameters {
	if r.URL.RawQuery == "" {
		return new(Parameters)
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	p := &Parameters{values: values}
	if err != nil {
		p.err = Refuse(http.StatusBadRequest, "the query is malformed: %v", err)
	}
	for name := range values {
		if !slices.Contains(known, name) {
			p.err = Refuse(http.StatusBadRequest, "%.40q is not a parameter here; these are: %s", name, cmp.Or(strings.Join(known, ", "), "none"))
		} else if len(values[name]) > 1 {
			p.Want(name, "given once")
		}
	}
	return p
}

// Err returns a Refusal if any was wrong.
func (p *Parameters) Err() error { return p.err }

// Want records what one should have been.
func (p *Parameters) Want(name, what string) {
	if p.err == nil {
		p.err = Refuse(http.StatusBadRequest, "%s=%.40q must be %s", name, p.Text(name), what)
	}
}

// Has reports whether one is there.
func (p *Parameters) Has(name string) bool { return p.values.Has(name) }

// Text returns any.
func (p *Parameters) Text(name string) string { return p.values.Get(name) }

// Number returns a whole one.
func (p *Parameters) Number(name string) uint64 {
	return parsed(p, name, "a whole number", func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 63) })
}

// Flag returns true for a bare name too.
func (p *Parameters) Flag(name string) bool {
	return parsed(p, name, "true or false", func(text string) (bool, error) { return strconv.ParseBool(cmp.Or(text, "true")) })
}

// Duration returns one that is no longer than a limit.
func (p *Parameters) Duration(name string, limit time.Duration) time.Duration {
	return parsed(p, name, "a duration such as 5s, up to "+limit.String(), func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if d < 0 || d > limit {
			return 0, strconv.ErrRange
		}
		return d, err
	})
}

// Time returns a parameter that is a time or an age. A time with no zone is in UTC.
func (p *Parameters) Time(name string) time.Time {
	return parsed(p, name, "a time such as 2026-01-31T09:00:00Z, a day, or an age such as 15m", func(text string) (time.Time, error) {
		return timetext.Parse(text, time.Now().UTC())
	})
}

func parsed[T any](p *Parameters, name, what string, parse func(string) (T, error)) (none T) {
	if !p.Has(name) {
		return none
	}
	value, err := parse(p.Text(name))
	if err != nil {
		p.Want(name, what)
		return none
	}
	return value
}
