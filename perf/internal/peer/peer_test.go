package peer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// fake is a peer in this process, with the faults that a test gives it.
type fake struct {
	perFix      time.Duration
	firstAlert  int // how many times it is delivered
	surplusAcks int
	err         error
}

func (fake) Usage() (int64, time.Duration) { return 0, 0 }

func (fake) Prepare(context.Context, string) (string, error) { return "fake", nil }

func (f fake) Deploy(_ context.Context, b *Bench) (Deployment, error) {
	processor, deliveries := NewProcessor(b.Plan), f.firstAlert
	return Deployment{Primary: f, Window: 100, Connections: []Send{func(_ context.Context, fixes []byte) error {
		count := len(fixes) / FixBytes
		time.Sleep(time.Duration(count) * f.perFix)
		for alert := range slices.Chunk(processor.Process(nil, fixes), AlertBytes) {
			b.Alerted(slices.Repeat(alert, deliveries))
			deliveries = 1
		}
		b.Acked(0, count+f.surplusAcks)
		return f.err
	}}}, nil
}

func TestARunFailsUnlessItsAlertsAreThePlans(t *testing.T) {
	for want, peer := range map[string]fake{
		"<nil>":                  {firstAlert: 1},
		"1 lost, 0 duplicated":   {firstAlert: 0},
		"0 lost, 1 duplicated":   {firstAlert: 2},
		"more than were waiting": {firstAlert: 1, surplusAcks: 1000},
		"it broke":               {firstAlert: 1, err: errors.New("it broke")},
	} {
		peer.perFix = time.Millisecond
		synctest.Test(t, func(t *testing.T) {
			run := trial.Trial{Vehicles: 100, Routes: 3, Rate: trial.FlatOut, Warmup: time.Second, Duration: time.Second, Log: io.Discard}
			result, err := System{peer}.Run(t.Context(), run)
			if !strings.Contains(fmt.Sprint(err), want) || err == nil && (result.AlertLatency.Count() == 0 || result.Rate() != 1000) {
				t.Errorf("got error %v and %+v, want %s", err, result, want)
			}
		})
	}
}

func TestAnOverloadedRunEndsSoonAfterItsLoad(t *testing.T) {
	run := trial.Trial{Vehicles: 100, Routes: 3, Rate: 100_000, Duration: 200 * time.Millisecond, Log: io.Discard}
	result, err := System{fake{perFix: time.Millisecond, firstAlert: 1}}.Run(t.Context(), run)
	if err != nil {
		t.Fatal(err)
	}
	if sent := result.AckLatency.Count(); run.KeptUp(result) || sent > 1000 {
		t.Errorf("a peer that can take 200 fixes in that time was sent %d", sent)
	}
}
