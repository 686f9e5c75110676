package link_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/env/envtest"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/runtime/internal/link/linktest"
)

func connect(e *envtest.Env, window int) (from, to *link.Link) {
	near, far := linktest.Pipe()
	near.Window = window
	to = link.New(e.Env, far)
	to.SetLimit(frame.MaxBytes)
	return link.New(e.Env, near), to
}

func next(t *testing.T, l *link.Link) block.Block {
	t.Helper()
	b, err := l.Next()
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestFramesArriveWholeAndInOrderThroughAnyWindow(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		from, to := connect(envtest.New(env.Limits{}), 1+random.IntN(300))
		var sent, received []byte
		for i := 0; i < 30 || len(received) < len(sent); i++ {
			if i < 30 {
				b := block.Append(nil, 1, bytes.Repeat([]byte{byte(i)}, random.IntN(500)))
				sent = append(sent, b...)
				from.Out = append(from.Out, b...)
			}
			from.Flush()
			received = append(received, next(t, to)...)
		}
		if !bytes.Equal(received, sent) || from.Backlog() != 0 {
			t.Fatalf("seed %d: %d bytes were sent, and %d others came, with a backlog of %d", seed, len(sent), len(received), from.Backlog())
		}
	}
}

func TestAThrottledLinkStopsInsideALargeFrame(t *testing.T) {
	from, to := connect(envtest.New(env.Limits{}), 1<<30)
	from.Out = block.Append(block.Append(nil, 1, []byte("small")), 2, make([]byte, 2<<20))
	from.Flush()
	to.Throttle()
	if next(t, to).Kind() != 1 || next(t, to) != nil || !to.Stalled() || to.Unread() > 1<<20 {
		t.Fatalf("it has taken %d bytes of the large frame; stalled: %t", to.Unread(), to.Stalled())
	}
	to.Unthrottle()
	if b := next(t, to); len(b.Body()) != 2<<20 {
		t.Errorf("then got %d bytes", len(b))
	}
}

func TestPartOfAFrameIsASignOfLifeOnlyAfterTheHello(t *testing.T) {
	for limit, want := range map[int]time.Duration{frame.MaxHelloBytes: time.Second, frame.MaxBytes: 0} {
		e := envtest.New(env.Limits{})
		from, to := connect(e, 20)
		to.SetLimit(limit)
		from.Out = block.Append(nil, 1, make([]byte, 100))
		e.Pass(time.Second)
		from.Flush()
		if next(t, to) != nil || to.Silence() != want {
			t.Errorf("with a limit of %d, the silence is %v, want %v", limit, to.Silence(), want)
		}
	}
}
