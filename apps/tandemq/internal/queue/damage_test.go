package queue

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/runtime/state"
)

// harm flips bits in a file, cuts it short or deletes it.
func harm(t *testing.T, random *rand.Rand, path string) {
	content, err := os.ReadFile(path)
	must(t, err)
	switch random.IntN(5) {
	case 0:
		must(t, os.Remove(path))
	case 1:
		must(t, os.Truncate(path, int64(random.IntN(len(content)))))
	default:
		for range 1 + random.IntN(3) {
			content[random.IntN(len(content))] ^= 1 << random.IntN(8)
		}
		must(t, os.WriteFile(path, content, 0o600))
	}
}

func TestAfterASkipEveryMessageIsDeliveredOrInAGap(t *testing.T) {
	n := startNode(t)
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		q := n.use(fmt.Sprint("q", seed), Settings{KeepBytes: 500_000, KeepConsumed: true, Ordered: seed%3 == 0})
		earlier := n.segmentFiles()
		var sent []string
		for range 4 {
			var batch []Message
			for range 10 {
				sent = append(sent, fmt.Sprint(len(sent)+1, strings.Repeat("x", 4000)))
				m := text(sent[len(sent)-1])
				if seed%3 == 1 && random.IntN(5) == 0 {
					m.Delay = state.Some(time.Nanosecond)
				}
				batch = append(batch, m)
			}
			q.send(batch...)
		}
		for _, d := range q.receive(Want{Count: 3, Lease: time.Hour}) {
			_, err := q.Renew(Renewal{Receipt: d.Receipt})
			must(t, err)
		}
		q.ahead.forget()
		files := n.segmentFiles()[len(earlier):]
		harm(t, random, files[random.IntN(len(files))])

		var err error
		for r := q.Read(1); err == nil; {
			_, err = r.Next() // it meets the damage, if that is in a run
		}
		gaps, skipErr := q.SkipDamage(t.Context(), false)
		must(t, skipErr)
		if errors.Is(err, ErrDamaged) != (len(gaps) > 0) {
			t.Fatalf("seed %d: a reader got %v, and the gaps are %v", seed, err, gaps)
		}
		kept := slices.Clone(sent)
		for _, gap := range slices.Backward(gaps) {
			kept = slices.Delete(kept, int(gap.First-1), int(gap.Next-1))
		}
		q.send(text("last"))
		kept = append(kept, "last")
		if got := q.readAll(1); !slices.Equal(got, kept) {
			t.Fatalf("seed %d: a reader got %d messages, want %d; gaps %v", seed, len(got), len(kept), gaps)
		}
		var consumed []string
		for got := []Delivery{{}}; len(got) > 0; {
			got = q.receive(Want{Count: 10, Delete: true})
			consumed = append(consumed, bodiesOf(got)...)
		}
		s := q.stats()
		if !slices.Equal(slices.Sorted(slices.Values(consumed)), slices.Sorted(slices.Values(kept))) || s.Waiting+s.InFlight+s.Delayed != 0 || int(s.Skipped) != len(sent)+1-len(kept) {
			t.Fatalf("seed %d: consumers got %d messages, want %d; gaps %v; %+v", seed, len(consumed), len(kept), gaps, s)
		}
	}
}
