// Package hours reads the hours of a week, as a sign on a door gives them:
//
//	Mon-Fri 07:30-09:00, 14:00-16:00; Sat 9:00-12:00
//
// Days with no hours mean the whole of those days, and hours with no days mean every day.
// Hours that end before they begin run on into the next day.
package hours

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxBytes is the limit on the text.
const MaxBytes = 1000

const (
	day  = 24 * 60
	week = 7 * day
)

// Week is some of the minutes of a week.
type Week struct{ spans []span }

// span begins some minutes after the start of Sunday.
type span struct{ start, length int }

var (
	dash  = regexp.MustCompile(`\s*[-–]\s*`)
	clock = regexp.MustCompile(`^([01]?\d|2[0-4])(?::([0-5]\d))?$`)
)

// Parse reads some hours.
func Parse(text string) (w Week, err error) {
	if len(text) > MaxBytes {
		return w, fmt.Errorf("hours: they are over the limit of %d bytes", MaxBytes)
	}
	var r rule
	for part := range strings.SplitSeq(dash.ReplaceAllString(text, "-"), ";") {
		for _, word := range strings.Fields(strings.ReplaceAll(part, ",", " ")) {
			isTime := word[0] >= '0' && word[0] <= '9'
			if !isTime && len(r.times) > 0 {
				w.add(&r)
			}
			if !r.take(word, isTime) {
				return Week{}, fmt.Errorf(`hours: %.40q is neither days nor hours; write them like "Mon-Fri 08:00-18:00; Sat 09:00-12:00"`, word)
			}
		}
		w.add(&r)
	}
	if len(w.spans) == 0 {
		return w, fmt.Errorf("hours: %.40q has none", text)
	}
	return w, nil
}

// rule is some days, and the same hours on each.
type rule struct {
	days  []int
	times []span
}

func (r *rule) take(word string, isTime bool) bool {
	from, to, isRange := strings.Cut(word, "-")
	if isTime {
		start, end := minuteOf(from), minuteOf(to)
		r.times = append(r.times, span{start, (end-start+day-1)%day + 1})
		return start >= 0 && start < day && end >= 0 && end <= day && start != end
	}
	if !isRange {
		to = from
	}
	first, last := dayOf(from), dayOf(to)
	for n := range (last-first+7)%7 + 1 {
		r.days = append(r.days, (first+n)%7)
	}
	return first >= 0 && last >= 0
}

// minuteOf returns -1 for what is not a time of day.
func minuteOf(text string) int {
	parts := clock.FindStringSubmatch(text)
	if parts == nil {
		return -1
	}
	hour, _ := strconv.Atoi(parts[1])
	minute, _ := strconv.Atoi(parts[2]) // zero if it is empty
	return 60*hour + minute
}

// dayOf takes two letters of a day's name or more, and returns -1 for anything else.
func dayOf(text string) int {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if len(text) >= 2 && strings.HasPrefix(strings.ToLower(d.String()), strings.ToLower(text)) {
			return int(d)
		}
	}
	return -1
}

// add adds a rule's spans, and empties the rule.
func (w *Week) add(r *rule) {
	switch {
	case len(r.times) == 0:
		r.times = []span{{0, day}}
	case len(r.days) == 0:
		r.days = []int{0, 1, 2, 3, 4, 5, 6}
	}
	for _, d := range r.days {
		for _, s := range r.times {
			w.spans = append(w.spans, span{d*day + s.start, s.length})
		}
	}
	*r = rule{}
}

// Contains reports whether a time, by the clock of its own zone, is within the hours.
func (w Week) Contains(t time.Time) bool {
	hour, minute, _ := t.Clock()
	now := int(t.Weekday())*day + 60*hour + minute
	for _, s := range w.spans {
		if (now-s.start+week)%week < s.length {
			return true
		}
	}
	return false
}
