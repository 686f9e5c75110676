package api

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/transport/secure"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"90": "1m30s", "0": "0s", "1.5": "1.5s", "1h30m": "1h30m", "2 Hours": "2h", "1 day 2 mins": "24h2m", "0:05:00": "5m", "250ms": "250ms", "1h0m10s": "1h0m10s",
		"": "", "-5m": "", "5 months": "", "1h30": "", "1:30": "", "9999999w": "", "NaN": "",
	} {
		if got, err := ParseDuration(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %v, error %v; want %q", text, got, err, want)
		}
	}
}

func TestTimesThatAMessageCannotHold(t *testing.T) {
	for text, fits := range map[string]bool{"1970-12-31": false, "1971-01-01": true, "2200-12-31": true, "2201-01-01": false} {
		if got, err := ParseTime(text, time.Now()); (err == nil) != fits {
			t.Errorf("%q: got %v, error %v", text, got, err)
		}
	}
}

func TestServerAddresses(t *testing.T) {
	for server, want := range map[string]string{
		":81": "127.0.0.1:81/api/", "host": "host:8080/api/", "[::1]:81": "[::1]:81/api/", "http://host/": "host:80/api/",
		"HTTPS://host/fleet/api/": "host:443/fleet/api/", "": "", "ftp://host": "", "http://me:secret@host": "", "host:port": "",
	} {
		if c, err := NewClient(server, secure.Credentials{}); (err != nil) != (want == "") || err == nil && c.address+c.prefix != want {
			t.Errorf("%q: got %+v, error %v; want %q", server, c, err, want)
		}
	}
}

func FuzzTimes(f *testing.F) {
	f.Add("1 day 2,5 mins")
	f.Add("2024-01-31T09:30:00 02:00")
	f.Fuzz(func(t *testing.T, text string) {
		now := time.Unix(1_700_000_000, 0).UTC()
		if at, err := ParseTime(text, now); err == nil && !time.Unix(0, at.UnixNano()).Equal(at) {
			t.Errorf("%v does not fit in a message", at)
		}
		if speed, err := ParseSpeed(text); err == nil && !(speed >= 0 && speed < 1e10) {
			t.Errorf("the speed is %v", speed)
		}
		if d, err := ParseDuration(text); err == nil {
			if again, err := time.ParseDuration(d.String()); err != nil || d < 0 || again != time.Duration(d) {
				t.Errorf("%d is written %v, error %v", d, d, err)
			}
		}
	})
}
