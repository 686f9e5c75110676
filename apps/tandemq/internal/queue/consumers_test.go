package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/state"
)

// forEver is a wait that only a lost wake-up could end.
const forEver = 2 * time.Minute

func (q testQueue) await(what string, done func(Stats) bool) {
	q.t.Helper()
	must(q.t, launch.Await(q.t.Context(), what, func(context.Context) error {
		if s := q.stats(); !done(s) {
			return fmt.Errorf("the stats are %+v", s)
		}
		return nil
	}))
}

func TestACrowdOfConsumersGetsEachMessageOnce(t *testing.T) {
	const producers, each, consumers = 10, 200, 300
	q := startNode(t).use("q", Settings{})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	arrivals := make(chan string, producers*each)
	for i := range consumers {
		running.Go(func() {
			for ctx.Err() == nil {
				// Some give up quickly, and must pass on a wake-up that they do not use.
				got, err := q.Receive(ctx, Want{Count: 1 + i%3, Wait: []time.Duration{forEver, 20 * time.Millisecond}[i%10/9], Delete: true})
				if err != nil {
					t.Error(err)
					return
				}
				for _, body := range bodiesOf(got) {
					arrivals <- body
				}
			}
		})
	}
	for p := range producers {
		running.Go(func() {
			for i := range each {
				if _, err := q.Send(text(fmt.Sprint(p, "-", i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	seen := map[string]bool{}
	for range producers * each {
		seen[<-arrivals] = true
	}
	cancel()
	if running.Wait(); len(seen) != producers*each || len(arrivals) > 0 {
		t.Errorf("%d distinct messages came, and %d more", len(seen), len(arrivals))
	}
}

func TestAWaiterIsWokenByEachWayThatAMessageCanComeFree(t *testing.T) {
	const soon = 100 * time.Millisecond
	lease := func(q testQueue, lease time.Duration) Receipt {
		return q.receive(Want{Lease: lease})[0].Receipt
	}
	for name, c := range map[string]struct {
		settings Settings
		prepare  func(q testQueue) (free func() error)
	}{
		"a batch": {prepare: func(q testQueue) func() error {
			return func() error { _, err := q.append(Producer{}, "m"); return err }
		}},
		"a delay's end": {Settings{Delay: soon}, func(q testQueue) func() error {
			return func() error { _, err := q.Send(text("m")); return err }
		}},
		"a delay's end in order": {Settings{Delay: soon, Ordered: true}, func(q testQueue) func() error {
			return func() error { _, err := q.Send(text("m")); return err }
		}},
		"a shorter lease": {prepare: func(q testQueue) func() error {
			q.send(text("m"))
			r := lease(q, time.Hour)
			return func() error { _, err := q.Renew(Renewal{Receipt: r, Lease: soon}); return err }
		}},
		"an abort": {prepare: func(q testQueue) func() error {
			q.send(text("m"))
			r := lease(q, WhileConnected)
			return func() error { _, err := q.Renew(Renewal{Receipt: r}); return err }
		}},
		"its group's turn": {Settings{Ordered: true}, func(q testQueue) func() error {
			q.send(text("before"), text("m"))
			r := lease(q, time.Hour)
			return func() error { _, err := q.Acknowledge(r); return err }
		}},
		"its parent's copy": {prepare: func(q testQueue) func() error {
			return func() error {
				parent, err := q.store.Use("p", Settings{})
				if err == nil {
					_, err = parent.Send(text("m"))
				}
				return err
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			q := startNode(t).use("p+q", c.settings)
			free, arrival := c.prepare(q), make(chan []Delivery)
			go func() {
				got, _ := q.Receive(t.Context(), Want{Wait: forEver})
				arrival <- got
			}()
			q.await("a waiter", func(s Stats) bool { return s.Waiters == 1 })
			must(t, free())
			if got := bodiesOf(<-arrival); !slices.Equal(got, []string{"m"}) {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestADelayedMessageComesOnceWhicheverOfItAndTheCursorIsFirst(t *testing.T) {
	q := startNode(t).use("q", Settings{})
	q.send(text("a"), Message{Body: []byte("late"), Delay: state.Some(time.Millisecond)}, text("b"))
	q.await("the delay", func(s Stats) bool { return s.Delayed == 0 && s.Waiting == 3 })
	if got := bodiesOf(q.receive(Want{Count: 10, Delete: true})); !slices.Equal(got, []string{"late", "a", "b"}) || q.stats().Waiting != 0 {
		t.Errorf("got %q, and %+v", got, q.stats())
	}
}

func TestExpiredMessagesAreNeverDelivered(t *testing.T) {
	q := startNode(t).use("q", Settings{})
	for range 3 { // more than one transaction passes over
		q.send(slices.Repeat([]Message{{Body: []byte("old"), Envelope: Envelope{Expires: time.Unix(1, 0)}}}, maxSteps)...)
	}
	q.send(Message{Body: []byte("fresh"), Envelope: Envelope{Expires: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}})
	if got := bodiesOf(q.receive(Want{Count: 10})); !slices.Equal(got, []string{"fresh"}) {
		t.Errorf("got %d messages", len(got))
	}
}

func TestDeadLettersKeepTheirIdentity(t *testing.T) {
	n := startNode(t)
	dead, q := n.use("dead", Settings{Delay: time.Hour}), n.use("q", Settings{DeadLetters: "dead", MaxReceives: 2})
	q.send(Message{Body: []byte("poison"), Envelope: Envelope{Attributes: []byte("a")}})
	first := q.receive(Want{})[0]
	q.receive(Want{})
	q.send(text("next"))
	if got := bodiesOf(q.receive(Want{Delete: true})); !slices.Equal(got, []string{"next"}) || q.stats().InFlight != 0 {
		t.Errorf("got %q, and %+v", got, q.stats())
	}
	letter := dead.receive(Want{Lease: time.Hour})[0]
	if e := letter.Envelope; dead.IDOf(&letter) != q.IDOf(&first) || e.DiedIn != "q" || e.Receives != 2 || !e.FirstSent.Equal(first.Sent) || string(e.Attributes) != "a" {
		t.Errorf("the letter is %+v", letter)
	}
	for _, want := range []Found{Current, Gone} {
		if found, err := dead.Move(letter.Receipt, q.Queue, text("again")); err != nil || found != want || q.stats().Waiting != 1 {
			t.Errorf("a move found %v, error %v, and left %+v", found, err, q.stats())
		}
	}
}

func TestARepeatIsKnownAfterItsOriginalIsDeletedAndARestart(t *testing.T) {
	n := startNode(t)
	keyed := func(key string) Message { return Message{Body: []byte(key), DedupeKey: key} }
	q := n.use("q", Settings{Ordered: true})
	q.send(keyed("a"))
	q.receive(Want{Delete: true})
	n.restart()
	if got := n.use("q", Settings{}).send(keyed("b"), keyed("a"), keyed("b")); !slices.Equal(got, []Sent{{2, false}, {1, true}, {2, true}}) {
		t.Errorf("got %v", got)
	}
}

func TestMessagesInFlightAreLimited(t *testing.T) {
	q := startNode(t).use("q", Settings{})
	bodies := make([]string, MaxHeld+1)
	for i := range bodies {
		bodies[i] = strconv.Itoa(i)
	}
	_, err := q.append(Producer{}, bodies...)
	must(t, err)
	var last []Delivery
	for leased := 0; leased < MaxHeld; leased += len(last) {
		last = q.receive(Want{Count: 1500, Lease: time.Hour})
	}
	if _, err := q.Receive(t.Context(), Want{}); !errors.Is(err, ErrLimit) {
		t.Fatalf("got error %v", err)
	}
	_, err = q.Acknowledge(last[0].Receipt)
	if must(t, err); !slices.Equal(bodiesOf(q.receive(Want{Count: 10, Lease: time.Hour})), bodies[MaxHeld:]) {
		t.Error("the last message does not follow")
	}
	if must(t, q.Purge()); q.stats().InFlight != 0 {
		t.Errorf("a purge has left %+v", q.stats())
	}
}

func TestDeletingAQueueEndsItsWaitersAndItsHandle(t *testing.T) {
	n := startNode(t)
	q, ended := n.use("q", Settings{}), make(chan error)
	go func() { ended <- q.Read(1).Wait(t.Context()) }()
	go func() {
		_, err := q.Receive(t.Context(), Want{Wait: forEver})
		ended <- err
	}()
	q.await("a waiter", func(s Stats) bool { return s.Waiters == 1 })
	must(t, q.Delete())
	successor := n.use("q", Settings{})
	_, err := q.Send(text("m"))
	for _, err := range []error{<-ended, <-ended, err} {
		if !errors.Is(err, ErrNoQueue) || successor.Setup().Identity == q.Setup().Identity {
			t.Errorf("got error %v", err)
		}
	}
}
