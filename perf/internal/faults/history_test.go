package faults

import (
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/tandem-platform/tandem/perf/internal/bank"
)

func TestTheCheckerNoticesALostAndARepeatedTransfer(t *testing.T) {
	pay := func(at, leaving int64) porcupine.Operation {
		return porcupine.Operation{Input: transfer{0, 1, 10}, Call: at, Return: at + 1, Output: bank.Outcome{Done: true, FromBalance: leaving, ToBalance: 100 - leaving}}
	}
	for name, c := range map[string]struct {
		history []porcupine.Operation
		sound   bool
	}{
		"in order":     {[]porcupine.Operation{pay(0, 90), pay(5, 80)}, true},
		"overlapping":  {[]porcupine.Operation{pay(0, 80), pay(0, 90)}, true},
		"out of order": {[]porcupine.Operation{pay(0, 80), pay(5, 90)}, false},
		"lost":         {[]porcupine.Operation{pay(0, 90), pay(5, 90)}, false},
		"repeated":     {[]porcupine.Operation{pay(0, 90), pay(5, 70)}, false},
	} {
		if end, err := checkHistory(balances{100}, c.history); (err == nil) != c.sound || c.sound && end != (balances{80, 20}) {
			t.Errorf("%s: got %v, error %v", name, end, err)
		}
	}
}
