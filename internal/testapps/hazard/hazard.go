// Package hazard is an app whose handlers do what could take a service down.
package hazard

import (
	"bytes"
	"os"
	"time"

	"github.com/tandem-platform/tandem/runtime/app"
)

//go:generate go tool tandem gen

// Handlers keep one count.
type Handlers struct{}

//tandem:handler
func (*Handlers) onCount(tx *app.Tx, m *Count) (*Total, error) {
	total := count(tx)
	switch m.Harm {
	case HarmExit:
		os.Exit(3)
	case HarmOverflow:
		total.Count = recurse(0)
	case HarmExhaust:
		for held := [][]byte{}; ; {
			held = append(held, bytes.Repeat([]byte{1}, 16<<20))
		}
	case HarmHang:
		select {}
	case HarmBadError:
		return nil, fatalError{}
	case HarmChain:
		Timer(tx, &Count{Harm: HarmExit}).After(0)
	case HarmSleep:
		time.Sleep(300 * time.Millisecond)
	}
	return total, nil
}

type fatalError struct{}

func (fatalError) Error() string {
	os.Exit(3)
	return ""
}

func count(tx *app.Tx) *Total {
	State(tx).SetCount(State(tx).Count() + 1)
	return &Total{Count: State(tx).Count()}
}

func recurse(depth int64) int64 {
	if depth < 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

//tandem:handler
func (*Handlers) onSchedule(tx *app.Tx, m *Schedule) error {
	timer := Timer(tx, &Count{Harm: m.Harm})
	if m.Repeats {
		timer.Every(m.After)
	} else {
		timer.After(m.After)
	}
	return nil
}

//tandem:handler
func (*Handlers) onPublish(tx *app.Tx, m *Publish) error {
	total := count(tx)
	total.Padding = make([]byte, m.Bytes)
	if m.Latest {
		Latest.Send(tx, total)
	} else {
		All.Send(tx, total)
	}
	return nil
}

//tandem:query
func (*Handlers) onPeek(tx *app.Tx, _ *Peek) (*Total, error) {
	return &Total{Count: State(tx).Count()}, nil
}
