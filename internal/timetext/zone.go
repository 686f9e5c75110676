package timetext

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	utc    = "Z"
	region = `(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Canada|Etc|Europe|Indian|Pacific|US)/[\w/+-]+`
)

var (
	// abbreviations has each one's offset or zone. One with neither has several meanings.
	abbreviations = map[string]string{
		"EST": "-5", "EDT": "-4", "CDT": "-5", "MST": "-7", "MDT": "-6", "PST": "-8", "PDT": "-7", "AKST": "-9", "AKDT": "-8", "HST": "-10", "ADT": "-3",
		"WET": "+0", "WEST": "+1", "BST": "+1", "CET": "+1", "CEST": "+2", "MEZ": "+1", "MESZ": "+2", "EET": "+2", "EEST": "+3", "MSK": "+3", "SAST": "+2",
		"HKT": "+8", "SGT": "+8", "JST": "+9", "KST": "+9", "AWST": "+8", "ACST": "+9:30", "ACDT": "+10:30", "AEST": "+10", "AEDT": "+11", "NZST": "+12", "NZDT": "+13",
		"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles", "CST": "", "IST": "", "AST": "",
	}
	// spelt has the zones that people, and Windows, name in words. Their "standard time" includes the summer.
	spelt = map[string]string{
		"eastern": "America/New_York", "central": "America/Chicago", "mountain": "America/Denver", "pacific": "America/Los_Angeles",
		"central europe": "Europe/Berlin", "w. europe": "Europe/Berlin", "eastern europe": "Europe/Athens",
	}
	speltName   = regexp.MustCompile(`(?i)^(?:\((?:UTC|GMT)[^)]*\) *)?(\S+(?: europe)?)(?:an)?(?: (?:standard|daylight|summer))?(?: time)?(?: \(US & Canada\))?$`)
	longMention = regexp.MustCompile(`\((?:UTC|GMT)[+-][\d:]+\) \pL[^,;\t|]*|(?:\pL+\.? ){1,2}(?:Standard|Daylight|Summer) Time|\b(?:Eastern|Central|Mountain|Pacific)(?: European)?(?: Time\b|\))`)
	regionName  = regexp.MustCompile(`^` + region + `$`)
	offsetText  = regexp.MustCompile(`(?i)^(?:Z|UTC|GMT)? *(?:([+-]?)(?:(\d\d?)(?::([0-5]\d))?|(\d\d)([0-5]\d))(?: [A-Z]+)?)?$`)
	zoneMention = regexp.MustCompile(`(?i:utc|gmt)(?: ?[+-]\d\d?(?::?\d\d)?)?|[+-]\d\d:\d\d|` + region +
		`|\b(?:` + strings.Join(slices.Sorted(maps.Keys(abbreviations)), "|") + `)\b|_(?i:[ecmp][sd]?t|ces?t)$`)
)

// CutZone returns the zone that a heading or a title mentions, if any, and the rest of the text.
func CutZone(text string) (zone, rest string) {
	zone = cmp.Or(longMention.FindString(text), zoneMention.FindString(text))
	if !strings.Contains(zone, "(") {
		zone = strings.TrimSuffix(zone, ")")
	}
	return strings.TrimPrefix(zone, "_"), strings.Replace(text, zone, " ", 1)
}

// place gives the moment at which the clocks of a zone, or else of the Column's, showed a time.
func (p *Column) place(wall time.Time, name string) (_ time.Time, err error) {
	zone := p.zones[name]
	if zone == nil {
		if zone, err = p.load(name); err != nil {
			return wall, err
		} else if p.zones == nil || len(p.zones) > 1000 {
			p.zones = map[string]*time.Location{}
		}
		p.zones[strings.Clone(name)] = zone
		p.Zoneless = p.Zoneless || name == ""
	}
	if zone == time.UTC {
		return wall, nil
	}
	year, month, day := wall.Date()
	hour, minute, second := wall.Clock()
	t := time.Date(year, month, day, hour, minute, second, wall.Nanosecond(), zone)
	if hour != 0 && t.Hour() != hour { // midnight may stand for a whole day
		return t, fmt.Errorf("is in the hour that the clocks skip in %v; is that the right time zone?", zone)
	}
	return t, nil
}

func (p *Column) load(name string) (*time.Location, error) {
	own := cmp.Or(p.Zone, time.UTC)
	if name == "" {
		return own, nil
	}
	for _, month := range []time.Month{time.January, time.July} {
		if abbreviation, offset := time.Date(nextYear, month, 1, 0, 0, 0, 0, own).Zone(); strings.EqualFold(abbreviation, name) {
			return time.FixedZone("", offset), nil
		}
	}
	meaning := cmp.Or(abbreviations[strings.ToUpper(name)], name)
	if words := speltName.FindStringSubmatch(name); words != nil {
		meaning = cmp.Or(spelt[strings.ToLower(words[1])], meaning)
	}
	if parts := offsetText.FindStringSubmatch(meaning); parts != nil && number(parts[2]+parts[4]) <= 14 {
		return time.FixedZone("", number(parts[1]+"1")*(number(parts[2]+parts[4])*3600+number(parts[3]+parts[5])*60)), nil
	} else if regionName.MatchString(meaning) {
		if zone, err := time.LoadLocation(meaning); err == nil {
			return zone, nil
		}
	} else if p.Zone != nil && longMention.MatchString(name) { // the user has said which zone that is
		return p.Zone, nil
	}
	return nil, fmt.Errorf("is in the zone %.60q, which is unknown or has several meanings; give --time-zone, such as America/Chicago, and --column time_zone= to leave out such a column", name)
}

// progress is the last time of a series, and the last step to it that was not zero.
type progress struct {
	last time.Time
	step time.Duration
}

// Follow is given each time of a series, such as a vehicle's, in the order of the rows. When the clocks go
// back, an hour comes twice. Follow returns the reading that keeps the series going the same way.
func (p *Column) Follow(series string, t time.Time) time.Time {
	const disorder = 2 * time.Minute // that rows may have without meaning the other hour
	if t.Location() == time.UTC || t.Location().String() == "" {
		return t
	}
	s := p.series[series]
	if s == nil {
		if p.series == nil {
			p.series = map[string]*progress{}
		}
		s = new(progress)
		p.series[strings.Clone(series)] = s
	}
	if early := t.Add(-time.Hour); comesAgain(early) {
		t = early
	}
	if late, step := t.Add(time.Hour), cmp.Or(s.step, p.step); comesAgain(t) {
		p.Repeated = true
		isHourly := step.Abs() >= time.Hour
		switch {
		case step >= 0 && (s.last.Sub(t) > disorder || isHourly && s.last.Equal(t)):
			t = late
		case step < 0 && (s.last.IsZero() || late.Sub(s.last) <= disorder && (!isHourly || !s.last.Equal(late))):
			t = late
		}
	}
	if step := t.Sub(s.last); !s.last.IsZero() && step != 0 && (step.Abs() > disorder || s.step == 0) {
		s.step = step
		p.step = step
	}
	s.last = t
	return t
}

// comesAgain reports whether the clocks show the same an hour later.
func comesAgain(t time.Time) bool {
	_, before := t.Zone()
	_, after := t.Add(time.Hour).Zone()
	return before-after == 3600
}

// Describe says how the times so far were read, given any zone that their file states.
func (p *Column) Describe(stated string) string {
	var clauses []string
	switch {
	case p.Format == fit:
		return "counted from 1989-12-31"
	case p.counts || perSecond[p.Format] != 0:
		return "counted from 1970"
	case p.zones[stated] != nil:
		clauses = append(clauses, "in "+cmp.Or(stated, p.zones[stated].String()))
	case p.zones != nil:
		clauses = append(clauses, "in "+strings.Join(slices.Sorted(maps.Keys(p.zones))[:min(len(p.zones), 3)], " or "))
	}
	if p.Order != "" {
		clauses = append(clauses, map[DateOrder]string{DayFirst: "day", MonthFirst: "month", YearFirst: "year"}[p.Order]+" first")
	}
	return strings.Join(clauses, ", ")
}
