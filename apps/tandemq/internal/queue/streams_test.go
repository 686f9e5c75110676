package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
)

// fill appends batches of numbered messages, and returns the bodies.
func (q testQueue) fill(batches, each, size int) (all []string) {
	for range batches {
		for range each {
			all = append(all, fmt.Sprintf("%0*d", size, len(all)+1))
		}
		_, err := q.append(Producer{}, all[len(all)-each:]...)
		must(q.t, err)
	}
	return all
}

func TestAReaderStartsAtAnySequenceOrTime(t *testing.T) {
	n := startNode(t)
	all := n.use("q", Settings{KeepBytes: 8 << 20, KeepConsumed: true}).fill(50, 100, 700)
	n.restart()
	q := n.use("q", Settings{})
	if s := q.stats(); s.Segments < 4 || !slices.Equal(q.readAll(0), all) || q.readAll(s.Next) != nil || q.readAll(1<<64-1) != nil {
		t.Fatalf("with %+v, it does not read as it was written", s)
	}
	for from := uint64(1); from <= uint64(len(all)); from += 37 {
		run, err := q.Read(from).Next()
		if must(t, err); run.First != from || string(run.Body(from)) != all[from-1] {
			t.Fatalf("a read from %d starts at %d", from, run.First)
		}
		batch := (from-1)/100*100 + 1
		for at, want := range map[time.Time]uint64{run.Time(): batch, run.Time().Add(1): batch + 100, {}: 1, time.Now().AddDate(5000, 0, 0): 5001} {
			if got, err := q.SequenceAt(at); err != nil || got != want {
				t.Fatalf("at %v is message %d, not %d; error %v", at, got, want, err)
			}
		}
	}
}

func TestATailMissesNothing(t *testing.T) {
	q := startNode(t).use("q", Settings{KeepBytes: 8 << 20, KeepConsumed: true})
	const batches, each = 300, 3
	read := make(chan []string)
	go func() {
		var bodies []string
		for r := q.Read(1); len(bodies) < batches*each && r.Wait(t.Context()) == nil; {
			run, err := r.Next()
			if err != nil {
				t.Error(err)
				break
			}
			for _, body := range run.All() {
				bodies = append(bodies, string(body))
			}
		}
		read <- bodies
	}()
	if !slices.Equal(q.fill(batches, each, 4000), <-read) {
		t.Error("the reader got other messages")
	}
}

func TestRetention(t *testing.T) {
	const limit = 512 << 10
	t.Run("by size, under a reader and a lease", func(t *testing.T) {
		n := startNode(t)
		q := n.use("q", Settings{KeepBytes: limit})
		q.send(text("first"))
		r, lease := q.Read(1), q.receive(Want{Lease: time.Hour})[0].Receipt
		_, err := r.Next()
		must(t, err)
		all := q.fill(40, 40, 1000)
		q.await("retention", func(s Stats) bool { return s.Bytes <= limit })
		s := q.stats()
		n.awaitFiles(s.Segments)
		run, err := r.Next()
		if must(t, err); s.Bytes < limit*3/4 || run.First != s.First || s.Waiting != s.Next-s.First || s.InFlight != 0 || !slices.Equal(q.readAll(1), all[s.First-2:]) {
			t.Errorf("the reader goes on at %d, with %+v", run.First, s)
		}
		if found, err := q.Acknowledge(lease); err != nil || found[0] != Gone || q.receive(Want{})[0].Sequence != s.First {
			t.Errorf("the lease is %v, error %v", found, err)
		}
	})
	t.Run("by age, with nothing more sent", func(t *testing.T) {
		n := startNode(t)
		q := n.use("q", Settings{KeepAge: 200 * time.Millisecond, KeepConsumed: true})
		q.fill(1, 10, 10)
		q.await("retention", func(s Stats) bool { return s == Stats{First: 11, Next: 11, oldest: 11} })
		n.awaitFiles(0)
		if sent := q.send(text("m")); sent[0].Sequence != 11 {
			t.Errorf("the next message is %v", sent)
		}
	})
	t.Run("of what is consumed, but for what is held", func(t *testing.T) {
		q := startNode(t).use("q", Settings{KeepBytes: 8 << 20})
		q.fill(4, 2, MaxMessageBytes/2)
		q.receive(Want{Count: 2, Delete: true})
		held := q.receive(Want{Lease: time.Hour})[0]
		q.receive(Want{Count: 4, Delete: true})
		q.await("the first segment to go", func(s Stats) bool { return s.First == 3 })
		_, err := q.Acknowledge(held.Receipt)
		must(t, err)
		q.await("the next two to go", func(s Stats) bool { return s.First == 7 && s.Waiting == 1 })
	})
}

func (n *node) awaitFiles(count int) {
	must(n.t, launch.Await(n.t.Context(), "the files", func(context.Context) error {
		if files := n.segmentFiles(); len(files) != count {
			return fmt.Errorf("there are %d, not %d", len(files), count)
		}
		return nil
	}))
}

func TestAProducersMessagesAreStoredOnce(t *testing.T) {
	q := startNode(t).use("q", Settings{})
	for _, step := range []struct {
		from   Producer
		bodies string
		want   Appended
		err    error
	}{
		{Producer{"p", 5, ""}, "a b", Appended{1, 2, 0}, nil},
		{Producer{"p", 5, ""}, "a b", Appended{3, 0, 2}, nil},
		{Producer{"p", 6, ""}, "b c d", Appended{3, 2, 1}, nil},
		{Producer{"p", 5, ""}, "a", Appended{5, 0, 1}, nil},
		{Producer{"p", 10, ""}, "x", Appended{}, ErrOutOfTurn},
		{Producer{"p", 8, "rival"}, "d x", Appended{}, ErrOutOfTurn},
		{Producer{"p", 9, "here"}, "e", Appended{5, 1, 0}, nil},
		{Producer{"p", 0, ""}, "x", Appended{}, ErrInvalid},
	} {
		if got, err := q.append(step.from, strings.Fields(step.bodies)...); !errors.Is(err, step.err) || got != step.want {
			t.Errorf("%+v: got %+v, error %v", step, got, err)
		}
	}
	if p, err := q.Producer("p"); err != nil || p != (Producer{"p", 9, "here"}) || strings.Join(q.readAll(1), "") != "abcde" {
		t.Errorf("the producer is %+v, error %v, and the queue %q", p, err, q.readAll(1))
	}
}

func TestChildrenGetCopies(t *testing.T) {
	n := startNode(t)
	parent := n.use("p", Settings{})
	parent.send(text("before"))
	child, stranger := n.use("p+c", Settings{}), n.use("p,c", Settings{})
	parent.send(text("sent"))
	parent.fill(1, 1, 1)
	child.send(text("own"))
	if got := fmt.Sprint(parent.readAll(1), child.readAll(1), stranger.readAll(1)); got != "[before sent 1] [sent 1 own] []" {
		t.Errorf("got %s", got)
	}
}

func TestDamageIsNamedAndNeverDelivered(t *testing.T) {
	n := startNode(t)
	q := n.use("q", Settings{})
	q.send(text("sound"), text("rotten"))
	file := n.segmentFiles()[0]
	content, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, []byte(strings.Replace(string(content), "rotten", "ROTTEN", 1)), 0o600))
	if got := bodiesOf(q.receive(Want{Count: 2, Delete: true})); !slices.Equal(got, []string{"sound"}) {
		t.Errorf("got %q", got)
	}
	_, readErr := q.Read(2).Next()
	_, receiveErr := q.Receive(t.Context(), Want{})
	for _, err := range []error{readErr, receiveErr} {
		if !strings.Contains(fmt.Sprint(err), "00001.seg, at offset 77") {
			t.Errorf("got error %v", err)
		}
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{"", ".", "..", "../x", `..\x`, "a b", "a\x00", "a\n", "\xff", "a\u202e", strings.Repeat("a", MaxNameBytes+1)} {
		if err := CheckName(name); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q: got error %v", name, err)
		}
	}
	for _, name := range []string{"a", "orders.fifo", "p+c", "CON", "<b>&", "räksmörgås", "..."} {
		must(t, CheckName(name))
	}
}

func TestAReaderGetsEveryMessageThatTheStatsHaveCounted(t *testing.T) {
	q := startNode(t).use("q", Settings{})
	before := q.board.end()
	q.send(text("m"))
	q.board.tail = before // as it is until the sender's goroutine has been woken
	if next := q.stats().Next; q.Next() != next {
		t.Errorf("the stats end at %d, and readers at %d", next, q.Next())
	}
}
