package hours_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/hours"
	"github.com/tandem-platform/tandem/internal/testkit"
)

// The week's days are numbered from Monday, the 1st.
var weeks = []struct{ text, within, outside string }{
	{"Mon-Fri 08:00-18:00", "1T08:00 5T17:59", "1T07:59 5T18:00 6T12:00"},
	{"mo - fr 7:30–9, 14-16; Saturday 9:00-12:00", "2T07:30 2T15:00 6T09:00", "2T10:00 6T08:00 6T15:00"},
	{"Mon,Wed 8-9 Tue 10-11", "1T08:30 3T08:30 2T10:30", "2T08:30 1T10:30"},
	{"22:00-06:00", "1T05:59 1T22:00 7T23:59", "1T06:00 4T21:59"},
	{"Sat 22:00-02:00", "6T23:00 7T01:59", "6T01:00 7T02:00 7T23:00"},
	{"Fri-Mon", "5T00:00 7T12:00 1T23:59", "2T00:00 4T23:59"},
	{"Tue 0:00-24:00", "2T00:00 2T23:59", "1T23:59 3T00:00"},
}

func TestContains(t *testing.T) {
	for _, c := range weeks {
		week, err := hours.Parse(c.text)
		testkit.Must(t, err)
		for want, moments := range map[bool]string{true: c.within, false: c.outside} {
			for moment := range strings.FieldsSeq(moments) {
				at, err := time.ParseInLocation("2006-01-2T15:04", "2024-01-"+moment, time.FixedZone("", -6*3600))
				testkit.Must(t, err)
				if week.Contains(at) != want {
					t.Errorf("%q at %s: want %v", c.text, at.Format("Mon 15:04"), want)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "has none", " ; ": "has none", "Mon 8": `"8"`, "Mon 9-9": `"9-9"`, "8:00-24:30": `"8:00-24:30"`, "T 8-9": `"T"`,
		"Mon 9am-5pm": `"9am-5pm"`, "weekdays": `"weekdays"`, strings.Repeat("Mon ", 300): "limit of 1000 bytes",
	} {
		_, err := hours.Parse(text)
		testkit.ExpectError(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range weeks {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		week, err := hours.Parse(text)
		if err != nil {
			return
		}
		for minute := range int64(7 * 24 * 60) {
			if week.Contains(time.Unix(60*minute, 0).UTC()) {
				return
			}
		}
		t.Errorf("%q was taken, and has no minute", text)
	})
}
