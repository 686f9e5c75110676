package fabric

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport"
)

var (
	errCut = errors.New("the connection was cut")
	quiet  = Options{Logger: slog.New(slog.DiscardHandler)}
)

// flaky is a log or a queue in memory, whose every call may fail after doing part of its work.
type flaky struct {
	isLog bool

	mutex  sync.Mutex
	random *rand.Rand
	down   bool
	bodies [][]byte
	acked  int
}

type connection struct {
	*flaky
	next int
}

func (b *flaky) NewWriter(context.Context, string) (Writer, error) { return &connection{flaky: b}, nil }

func (b *flaky) NewReader(ctx context.Context, from Reading) (Reader, error) {
	if !b.isLog {
		return &connection{b, b.acked}, nil
	}
	mark, err := from.Resume(ctx, "lane")
	return &connection{b, int(mark.Seq)}, err
}

func (c *connection) Tail() transport.Position {
	if !c.isLog || len(c.bodies) == 0 {
		return transport.Position{}
	}
	return PositionOf(c.bodies[len(c.bodies)-1])
}

func (c *connection) Write(_ context.Context, messages []Outgoing) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.down {
		return 0, errCut
	}
	stored := 1 + c.random.IntN(min(len(messages), 50))
	for _, m := range messages[:stored] {
		c.bodies = append(c.bodies, bytes.Clone(m.Body))
	}
	if c.random.IntN(4) == 0 {
		return c.random.IntN(stored), errCut
	}
	return stored, nil
}

func (c *connection) Read(ctx context.Context) (records []Record, _ error) {
	if c.next == len(c.bodies) {
		<-ctx.Done()
		return nil, ctx.Err()
	} else if c.random.IntN(4) == 0 {
		return nil, errCut
	}
	for end := min(len(c.bodies), c.next+1+c.random.IntN(50)); c.next < end; c.next++ {
		r := Record{Body: c.bodies[c.next]}
		if c.isLog {
			r.Lane, r.Position = "lane", transport.Position{Epoch: 1, Seq: uint64(c.next + 1)}
		}
		records = append(records, r)
	}
	return records, nil
}

func (c *connection) Ack(count int) error {
	if c.random.IntN(4) == 0 {
		return errCut
	}
	c.acked += count
	return nil
}

func (*connection) Close() {}

var must = testkit.Must

func numbered(i int) []byte {
	return bytes.Repeat(binary.BigEndian.AppendUint16(nil, uint16(i)), 1+i*i%5000)
}

func TestEachMessageComesOnceThroughAmbiguousFailures(t *testing.T) {
	const count = 1500 // more than a window's worth
	for seed := range uint64(6) {
		synctest.Test(t, func(t *testing.T) {
			broker := &flaky{isLog: seed%2 == 0, random: rand.New(rand.NewPCG(seed, 0))}
			c := orders(t, broker, "")
			p, err := c.Publish(t.Context(), quiet)
			must(t, err)
			for i := range count {
				must(t, p.Send(t.Context(), 1, numbered(i)))
			}
			if must(t, p.Close(t.Context())); broker.isLog != (len(broker.bodies) == count) {
				t.Fatalf("seed %d: the broker holds %d", seed, len(broker.bodies))
			}
			s, err := c.Subscribe(t.Context(), quiet)
			must(t, err)
			for i := range count {
				if m, err := s.Next(t.Context()); err != nil || !bytes.Equal(m.Payload, numbered(i)) {
					t.Fatalf("seed %d: message %d is %.8x (%v)", seed, i, m.Payload, err)
				}
				s.Ack()
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			if _, err := s.Next(ctx); !errors.Is(err, context.DeadlineExceeded) || !broker.isLog && broker.acked != len(broker.bodies) {
				t.Errorf("seed %d: it ended with %v, and %d of %d acked", seed, err, broker.acked, len(broker.bodies))
			}
		})
	}
}

func TestAPublisherWaitsForABrokerThatIsDownAndSaysWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		p, err := orders(t, &flaky{down: true}, "").Publish(ctx, quiet)
		must(t, err)
		taken := 0
		for taken < 100 && p.Send(ctx, 1, make([]byte, 1<<20)) == nil {
			taken++
		}
		if err := p.Close(ctx); taken != 4 || !errors.Is(err, errCut) {
			t.Errorf("it took %d MiB, and ended with %v", taken, err)
		}
	})
}

func TestASubscriberReportsAGapAndGoesOnAfterJunk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broker := &flaky{random: rand.New(rand.NewPCG(1, 0))}
		c, later := orders(t, broker, ""), someStamp
		later.position.Seq += 3
		broker.bodies = [][]byte{c.appendBody(nil, &someStamp, order), []byte("junk"), c.appendBody(nil, &later, order)}
		var log strings.Builder
		s, err := c.Subscribe(t.Context(), Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		must(t, err)
		for _, want := range []error{nil, ErrUnreadable, nil} {
			if _, err := s.Next(t.Context()); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		if !strings.Contains(log.String(), "discarded 18 to 19 of till") {
			t.Errorf("the log is %q", log.String())
		}
	})
}
