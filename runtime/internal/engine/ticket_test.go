package engine

import "testing"

func FuzzParseTicket(f *testing.F) {
	for _, seed := range []string{"409.7.id", "", "1024.7.id", "1.4294967296.id", "1.2."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseTicket(text)
		if again, _ := parseTicket(parsed.String()); err == nil && (again != parsed || parsed.partition >= 1024) {
			t.Errorf("%q gave %+v, and then %+v", text, parsed, again)
		}
	})
}
