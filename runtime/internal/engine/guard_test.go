package engine_test

import (
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/outbox"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
)

func TestACallIsRefusedAsPoisonAfterTheClockHasGoneBack(t *testing.T) {
	note := new(poison.Note)
	guard := poison.NewGuard(note)
	e, err := engine.New(ledger.NewKeeper().Bind(), engine.Config{
		Outbox: outbox.Config{MemoryBytes: math.MaxInt64, LimitBytes: math.MaxInt64}, RecordBytes: 1 << 20, Log: slog.New(slog.DiscardHandler),
		Elapsed: func() time.Duration { return 0 }, Overdue: func() bool { return false }, Guard: guard,
	})
	testkit.Must(t, err)
	call := func(wall time.Time) error {
		e.Begin(1, wall)
		_, err := e.Call(e.Channels.Named("calls"), engine.Call{Type: ledger.TypeOfBump, Payload: new(ledger.Bump).AppendTo(nil)})
		return err
	}
	noon := time.Unix(1_800_000_000, 0)
	testkit.Must(t, lead(t, e).Start())
	testkit.Must(t, call(noon))

	earlier := noon.Add(-time.Hour)
	death := poison.Death{Work: note.Work, Run: 1, Evidence: poison.Stuck, Unix: earlier.Unix()}
	death.Kind = poison.Call
	guard.Learn([]poison.Death{death})
	testkit.ExpectError(t, call(earlier), "poison")
}
