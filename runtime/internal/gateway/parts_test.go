package gateway

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/redial"
)

type fakeClient struct{ closed bool }

func (c *fakeClient) Close() { c.closed = true }

func TestAClientIsReplacedOnlyOnceItHasEnded(t *testing.T) {
	var made []*fakeClient
	l := redial.New(func(context.Context) (*fakeClient, error) {
		made = append(made, new(fakeClient))
		return made[len(made)-1], nil
	})
	for _, failure := range []error{nil, errNoAnswer, &frame.Refusal{Final: true}, nil, nil} {
		if err := use(t.Context(), l, func(context.Context, *fakeClient) error { return failure }); !errors.Is(err, failure) {
			t.Errorf("got error %v, want %v", err, failure)
		}
	}
	l.Close()
	if err := use(t.Context(), l, nil); err == nil || len(made) != 2 || !made[0].closed || !made[1].closed {
		t.Errorf("made %d clients; after the close, error %v", len(made), err)
	}
}

func FuzzParsePosition(f *testing.F) {
	for _, seed := range []string{"2:17", "", "1:", "-1:2", "1:2:3", "18446744073709551616:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		position, err := parsePosition("after", text)
		if err != nil {
			return
		}
		if again, err := parsePosition("after", position.String()); err != nil || again != position || strings.Trim(text, "0123456789") != ":" {
			t.Errorf("%q gave %v, and then %v, error %v", text, position, again, err)
		}
	})
}
