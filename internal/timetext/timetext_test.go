package timetext_test

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/timetext"
)

func FuzzParse(f *testing.F) {
	now := time.Date(2024, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"2h": "03-10 09:00", "2 days ago": "03-08 11:00", "-30m": "03-10 10:30", "Yesterday": "03-08 23:00", "today": "03-09 23:00",
		"2024-01-31": "01-30 23:00", "20240131": "01-30 23:00", "31/01/2024": "01-30 23:00", "31 Jan 2024 9:30": "01-31 08:30",
		"2024-01-31T09:30": "01-31 08:30", "2024-01-31T09:30:00Z": "01-31 09:30", "2024-01-31T09:30:00 02:00": "01-31 07:30",
		"1706693400": "01-31 09:30", "1706693400000": "01-31 09:30", "9:30:05": "03-10 08:30", "09:30Z": "03-10 09:30",
		"01/02/2024": "", "2024-02-30": "", "soon": "", "2024": "", "30": "", "-30": "", "12:01": "", "25:00": "", "0001-01-01T00:00:00Z": "",
	} {
		got, err := timetext.Parse(text, now)
		if (err != nil) != (want == "") || err == nil && got.UTC().Format("2006 01-02 15:04") != "2024 "+want {
			f.Errorf("%q: got %v, error %v; want %q", text, got, err, want)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := new(timetext.Column).Parse(text); err == nil && at.Year() > 10_000 {
			t.Errorf("the cell %q gives %v", text, at)
		}
		got, err := timetext.Parse(text, now)
		if got.IsZero() != (err != nil) {
			t.Errorf("%q gives %v, error %v", text, got, err)
		}
		if year := got.UTC().Year(); err != nil || year < 0 || year > 9999 {
			return
		}
		// A command sends the time in this form to a server in another zone.
		written := got.UTC().Format(time.RFC3339Nano)
		if again, err := timetext.Parse(written, now.UTC()); err != nil || !again.Equal(got) {
			t.Errorf("%q gives %s, which gives %v, error %v", text, written, again, err)
		}
	})
}
