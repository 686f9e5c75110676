package nsq

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
	gonsq "github.com/nsqio/go-nsq"
	"golang.org/x/sync/semaphore"

	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	// Past either of these, a reader leaves its sockets unread.
	maxUnread      = 4096
	maxUnreadBytes = 8 << 20

	maxNameBytes = 64
	closeTimeout = time.Second
)

// reader merges the messages of a topic's nsqds.
type reader struct {
	broker  *broker
	channel string
	log     *slog.Logger

	alive   context.Context // its cause says why it ended
	end     context.CancelCauseFunc
	running sync.WaitGroup
	unread  chan arrival
	room    *semaphore.Weighted // of unread bytes
	records []fabric.Record

	mutex   sync.Mutex
	feeds   map[string]*feed // by host
	unacked []receipt        // in the order that Read returned them
}

type receipt struct {
	from *feed
	id   gonsq.MessageID
}

type arrival struct {
	receipt
	body []byte
}

// weight is capped, so that a message larger than maxUnreadBytes can still come in alone.
func (a *arrival) weight() int64 { return min(int64(len(a.body)), maxUnreadBytes) }

func (b *broker) NewReader(ctx context.Context, from fabric.Reading) (fabric.Reader, error) {
	r := &reader{
		broker: b, channel: cmp.Or(b.Params["channel"], channelOf(from.Consumer)), log: cmp.Or(from.Logger, slog.Default()),
		unread: make(chan arrival, maxUnread), room: semaphore.NewWeighted(maxUnreadBytes), feeds: map[string]*feed{},
	}
	r.alive, r.end = context.WithCancelCause(context.Background())
	unreached, err := r.discover(ctx)
	if err != nil {
		r.Close()
		return nil, err
	}
	r.running.Go(func() { r.keepDiscovering(unreached) })
	return r, nil
}

func channelOf(consumer string) string {
	if len(consumer) <= maxNameBytes {
		return consumer
	}
	return fmt.Sprintf("%s-%016x", consumer[:maxNameBytes-17], xxhash.Sum64String(consumer))
}

func (r *reader) Read(ctx context.Context) ([]fabric.Record, error) {
	clear(r.records)
	r.records = r.records[:0]
	var next arrival
	select {
	case next = <-r.unread:
	case <-r.alive.Done():
		return nil, context.Cause(r.alive)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var weight int64
	for more := len(r.unread); ; more-- {
		r.records = append(r.records, fabric.Record{Body: next.body, Unordered: true})
		r.unacked, weight = append(r.unacked, next.receipt), weight+next.weight()
		if more == 0 {
			r.room.Release(weight)
			return r.records, nil
		}
		next = <-r.unread
	}
}

func (r *reader) Ack(count int) error {
	r.mutex.Lock()
	done := r.unacked[:count]
	r.unacked = r.unacked[count:]
	r.mutex.Unlock()
	ids := map[*feed][]gonsq.MessageID{}
	for _, m := range done {
		ids[m.from] = append(ids[m.from], m.id)
	}
	for from, ids := range ids {
		from.finish(ids)
	}
	return context.Cause(r.alive)
}

// Close hands back what is not acked, which nsqd would otherwise keep from the next reader until it timed out.
func (r *reader) Close() {
	r.end(net.ErrClosed)
	r.running.Wait()
}
