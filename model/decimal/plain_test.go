package decimal

import (
	"testing"

	"github.com/govalues/decimal"
)

func FuzzTheQuickWaysAgreeWithTheLibrary(f *testing.F) {
	for _, seed := range []string{"0", "007", "12.5", "0.1", "1.50", "1.", ".5", "1.2.3", "9007199254740.991", "999999999999999999"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, isPlain := parsePlain(text); isPlain {
			want, err := decimal.Parse(text)
			if float, _ := want.Float64(); err != nil || got.d != want.Trim(0) || got.Float64() != float {
				t.Errorf("got %v, want %v and %v", got, want, err)
			}
		}
	})
}
