package fabric

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tandem-platform/tandem/transport"
)

// expiring is a log that many share. Retention removes a record after an hour, and a connection dies after half that.
type expiring struct {
	Broker
	bytesPerSecond int // zero for no limit

	mutex    sync.Mutex
	stored   int
	tail     transport.Position
	storedAt time.Time
	loseAck  bool // of the next write, after which the broker is down for two hours
	upAt     time.Time
}

type expiringWriter struct {
	log        *expiring
	tail       transport.Position
	usedAt     time.Time
	unanswered bool
}

func (l *expiring) NewWriter(context.Context, string) (Writer, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if time.Now().Before(l.upAt) {
		return nil, errCut
	}
	w := &expiringWriter{log: l, usedAt: time.Now()}
	if time.Since(l.storedAt) < time.Hour {
		w.tail = l.tail
	}
	return w, nil
}

func (w *expiringWriter) Tail() transport.Position { return w.tail }

func (w *expiringWriter) Retention() Retention {
	return Retention{Removed: uint64(time.Now().Add(-time.Hour).Unix()), Latest: uint64(w.usedAt.Unix()), Unanswered: w.unanswered}
}

func (w *expiringWriter) Write(_ context.Context, messages []Outgoing) (int, error) {
	l := w.log
	w.unanswered = true
	if time.Since(w.usedAt) > time.Hour/2 || !l.carries(messages) {
		return 0, errCut
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.stored += len(messages)
	l.tail = messages[len(messages)-1].Position
	l.storedAt = time.Now()
	if l.loseAck {
		l.upAt = time.Now().Add(2 * time.Hour)
		return 0, errCut
	}
	w.usedAt = time.Now()
	w.unanswered = false
	return len(messages), nil
}

// carries waits for the link, and reports whether the messages got through within 3 s.
func (l *expiring) carries(messages []Outgoing) bool {
	if l.bytesPerSecond == 0 {
		return true
	}
	var took time.Duration
	for _, m := range messages {
		took += time.Duration(len(m.Body)) * time.Second / time.Duration(l.bytesPerSecond)
	}
	time.Sleep(min(took, 3*time.Second))
	return took < 3*time.Second
}

func (*expiringWriter) Close() {}

func TestRetentionEndsAPublisherOnlyIfAWriteIsInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := new(expiring)
		p, err := orders(t, log, "").Publish(t.Context(), quiet)
		must(t, err)
		for range 2 {
			must(t, errors.Join(p.Send(t.Context(), order.Type, order.Payload), p.Flush(t.Context())))
			time.Sleep(2 * time.Hour)
		}
		log.loseAck = true
		err = errors.Join(p.Send(t.Context(), order.Type, order.Payload), p.Close(t.Context()))
		if !errors.Is(err, ErrUncertain) || log.stored != 3 {
			t.Errorf("the log has stored %d of 3, and the publisher got %v", log.stored, err)
		}
	})
}

func TestABacklogDrainsAtNearlyTheLinksSpeed(t *testing.T) {
	const count, each = 6000, 700
	for _, bytesPerSecond := range []int{8_000, 250_000, 10_000_000} {
		synctest.Test(t, func(t *testing.T) {
			log := &expiring{bytesPerSecond: bytesPerSecond}
			ideal := count * each * time.Second / time.Duration(bytesPerSecond)
			ctx, cancel := context.WithTimeout(t.Context(), ideal*5/4)
			defer cancel()
			p, err := orders(t, log, "").Publish(ctx, quiet)
			must(t, err)
			for i := 0; i < count && err == nil; i++ {
				err = p.Send(ctx, order.Type, make([]byte, each))
			}
			err = errors.Join(err, p.Close(ctx))
			if err != nil || log.stored != count {
				t.Errorf("at %d bytes a second, the log has stored %d (%v)", bytesPerSecond, log.stored, err)
			}
		})
	}
}
