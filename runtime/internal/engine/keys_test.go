package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/transport"
)

func TestAKeyIsNotForgottenToMakeRoom(t *testing.T) {
	e := newEngine(t)
	start := time.Unix(1_800_000_000, 0)
	bump := func(key string, after time.Duration) frame.Reply {
		e.Begin(1, start.Add(after))
		defer e.Seal(0, false)
		return dispatcher(e).Answer(e.Channels.Named("calls"), &frame.Request{Key: key, Message: transport.Message{Type: ledger.TypeOfBump, Payload: new(ledger.Bump).AppendTo(nil)}})
	}
	first := string(bump("first", 0).Payload)
	// The engine does not limit a key's length, so long keys fill the memory in few calls.
	for i := 0; bump(fmt.Sprintf("%1000000d", i), 0).Outcome != frame.Busy; i++ {
		if i > 300 {
			t.Fatal("the memory has no limit")
		}
	}
	for _, after := range []time.Duration{11 * time.Minute, 23 * time.Hour} {
		outcome := bump("new", after).Outcome
		if outcome != frame.Busy {
			t.Errorf("after %v, a new key has outcome %d", after, outcome)
		}
		again := bump("first", after)
		if again.Outcome != frame.Done || string(again.Payload) != first {
			t.Errorf("after %v, the first key gets %+v, and not its first reply", after, again)
		}
	}
	outcome := bump("new", 24*time.Hour).Outcome
	if outcome != frame.Done {
		t.Errorf("after a day, a new key has outcome %d", outcome)
	}
}
