package segment

import (
	"slices"
	"testing"
)

func runOfOne(sequence uint64, body []byte) []byte {
	var drafts Drafts
	drafts.Add(nil, body)
	return drafts.last().Stamp(sequence, 0, false)
}

func TestAFlippedBitCostsOnlyItsRun(t *testing.T) {
	runs := [][]byte{runOfOne(1, []byte("one")), runOfOne(2, []byte("two")), runOfOne(3, []byte("three"))}
	sound := slices.Concat(runs...)
	whole := Gap{End: int64(len(sound)), First: 1, Next: 4}
	var start int64
	for i, run := range runs {
		want := Gap{Offset: start, End: start + int64(len(run)), First: uint64(i + 1), Next: uint64(i + 2)}
		for bit := 8 * want.Offset; bit < 8*want.End; bit++ {
			content := slices.Clone(sound)
			content[bit/8] ^= 1 << (bit % 8)
			if got := Gaps(content, whole, 10); !slices.Equal(got, []Gap{want}) {
				t.Fatalf("bit %d: got %v, want %v", bit, got, want)
			}
		}
		start = want.End
	}
}

func TestARunInsideAMessageIsNotTakenForOne(t *testing.T) {
	first := runOfOne(1, runOfOne(2, []byte("forged")))
	content := slices.Concat(first, runOfOne(2, []byte("real")))
	content[timeAt] ^= 1
	got := Gaps(content, Gap{End: int64(len(content)), First: 1, Next: 3}, 10)
	if want := []Gap{{End: int64(len(first)), First: 1, Next: 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzGaps(f *testing.F) {
	f.Add(slices.Concat(runOfOne(1, []byte("a")), []byte("junk"), runOfOne(3, []byte("c")), []byte("junk")))
	f.Fuzz(func(t *testing.T, content []byte) {
		var end int64
		gaps := Gaps(content, Gap{End: int64(len(content)), First: 1, Next: 9}, 2)
		for _, gap := range gaps {
			if len(gaps) > 2 || gap.Offset < end || gap.End <= gap.Offset || gap.End > int64(len(content)) {
				t.Fatalf("got %v", gaps)
			}
			end = gap.End
		}
	})
}
