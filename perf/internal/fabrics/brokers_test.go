package fabrics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// plainJSON has the broker's own client on both sides.
func plainJSON(r *rig) {
	r.pongs = r.pongs.with("format=json")
	r.startAlone("echo", r.bridged())
	produce, err := r.server.Produce(r.ctx, r.pings.name)
	r.must(err)
	causes := map[string]string{`{"key":`: "Ping", `{"colour":1}`: "colour", "\xc1\x09": "version 9"}
	for body := range causes {
		r.must(produce(r.ctx, []byte(body)))
	}
	r.must(produce(r.ctx, []byte(` {"key": 7, "number": 42}`)))

	bodies := make(chan []byte, 1)
	r.must(r.server.Consume(r.ctx, r.pongs.name, func(body []byte) { bodies <- body }))
	select {
	case body := <-bodies:
		var got struct {
			Type    string
			Message struct{ Key, Number, Handled json.Number }
		}
		if err := json.Unmarshal(body, &got); err != nil || fmt.Sprint(got) != "{Pong {7 42 1}}" {
			r.Errorf("got %s (%v)", body, err)
		}
	case <-r.ctx.Done():
		r.Fatal("no pong came")
	}
	for _, letter := range r.deadLetters(len(causes)) {
		for body, cause := range causes {
			if strings.HasSuffix(string(letter.Message.Payload), body) && strings.Contains(letter.Cause, cause) {
				delete(causes, body)
			}
		}
	}
	if len(causes) > 0 {
		r.Errorf("no dead letters have the bodies and causes %q", causes)
	}
}

// severalPublishers has two apps share a topic, as shards do, and kills one.
func severalPublishers(r *rig) {
	const each = 300
	publishing := []string{"--publish", "pongs=" + r.pongs.url}
	server, from := r.server, r.subscribe(nil)
	r.server = nil // the pings go directly
	first := r.startAlone("first", publishing)
	senders := [2]sender{r.dial()}
	r.startAlone("second", publishing)
	senders[1] = r.dial()
	r.server = server
	for round := range uint64(each) {
		for key, s := range senders {
			r.must(s.Send(r.ctx, echo.TypeOfPing, (&echo.Ping{Key: uint32(key), Number: round}).AppendTo(nil)))
		}
		if round%50 == 0 {
			r.must(errors.Join(senders[0].Flush(r.ctx), senders[1].Flush(r.ctx)))
		}
		if round == each/2 {
			first.Kill()
			r.must(first.Start())
		}
	}
	if r.kind.Unordered {
		r.expectFromEach(from, len(senders), each)
		return
	}
	for next := [2]uint64{}; next != [2]uint64{each, each}; from.Ack() {
		m, err := from.Next(r.ctx)
		r.must(err)
		var pong echo.Pong
		if r.must(pong.Decode(m.Payload)); pong.Number != next[pong.Key] {
			r.Fatalf("app %d: got pong %d, want %d", pong.Key, pong.Number, next[pong.Key])
		}
		next[pong.Key]++
	}
}

// filtered publishes some of a channel. The rest must neither pile up, nor pass for a loss.
func filtered(r *rig) {
	r.pongs = r.pongs.with("filter=key%3D3")
	r.startAlone("echo", r.bridged())
	from := r.subscribe(nil)
	r.publish(r.dial(), 4*keys)
	if r.must(r.take(from, 4, true)); r.next[3] != 4 || strings.Contains(r.log.String(), "missing") {
		r.Errorf("it got %v of each key, or reported a loss", r.next)
	}
	r.awaitStatus(func(status admin.Status) bool {
		return status.Processed == 4*keys && status.OutboxMessages["pongs"] == 0
	})
}

// fencing has a deposed writer try again what its successor has written.
func fencing(r *rig) {
	topic, err := fabric.Parse(r.pings.url, r.kind.Driver)
	r.must(err)
	open := func(publisher string, wantTail uint64) fabric.Writer {
		w, err := topic.NewWriter(r.ctx, publisher)
		r.must(err)
		if r.Cleanup(w.Close); w.Tail().Seq != wantTail {
			r.Fatalf("the tail of %s is %v, want %d", publisher, w.Tail(), wantTail)
		}
		return w
	}
	write := func(w fabric.Writer, from, to uint64) error {
		var messages []fabric.Outgoing
		for seq := from; seq <= to; seq++ {
			body := fmt.Appendf(nil, `{"tandem":1,"publisher":"p","position":"1:%d","type":"Ping","message":{"number":%[1]d}}`, seq)
			messages = append(messages, fabric.Outgoing{Body: body, Position: transport.Position{Epoch: 1, Seq: seq}})
		}
		_, err := w.Write(r.ctx, messages)
		return err
	}
	var last uint64
	for _, batch := range []uint64{1, 3} { // a driver may have a way for each
		deposed := open("p", last)
		r.must(write(deposed, last+1, last+batch))
		successor := open("p", last+batch)
		r.must(write(successor, last+batch+1, last+2*batch))
		if write(deposed, last+batch+1, last+2*batch) == nil {
			r.Fatal("a deposed writer was not refused")
		}
		r.must(write(successor, last+2*batch+1, last+3*batch))
		last += 3 * batch
	}
	r.must(write(open("another", 0), 13, 13))
	open("p", 12)

	from, err := r.channel(r.pings, "pings").Subscribe(r.ctx, fabric.Options{})
	r.must(err)
	defer from.Close()
	for want := uint64(1); want <= 13; want++ {
		m, err := from.Next(r.ctx)
		r.must(err)
		var ping echo.Ping
		if r.must(ping.Decode(m.Payload)); ping.Number != want {
			r.Fatalf("the topic has %d in the place of %d", ping.Number, want)
		}
	}
}

// retention discards what an app has read, which is no loss, and then what it has not.
func retention(r *rig) {
	n, s := r.startAlone("echo", r.consuming()), r.dial()
	send := func(count int) {
		for range count {
			r.must(s.Send(r.ctx, echo.TypeOfPing, new(echo.Ping).AppendTo(nil)))
		}
		r.must(s.Flush(r.ctx))
	}
	restartAfter := func(unread int, wantLetters uint64) {
		r.must(n.Stop())
		send(unread)
		r.must(r.server.(logServer).Discard(r.ctx, r.pings.name))
		send(1)
		r.must(n.Start())
		r.awaitStatus(func(status admin.Status) bool { return status.Processed-status.DeadLetters == 1 })
		r.awaitStatus(func(status admin.Status) bool {
			if status.DeadLetters != wantLetters {
				r.Fatalf("after %d were discarded unread, there are %d dead letters", unread, status.DeadLetters)
			}
			return true
		})
	}
	send(3)
	r.awaitStatus(func(status admin.Status) bool { return status.Processed == 3 && status.Stable == status.Record })
	restartAfter(0, 0)
	restartAfter(5, 1)
	if cause := r.deadLetters(1)[0].Cause; !strings.Contains(cause, "the broker discarded") {
		r.Errorf("the cause is %q", cause)
	}
	r.awaitLog("messages are missing")
}

// lateStart has the log grow while a reader waits to be told where to start, as a new shard's does.
func lateStart(r *rig) {
	topic, err := fabric.Parse(r.pings.url, r.kind.Driver)
	r.must(err)
	s := r.dial()
	ahead := sync.OnceValue(func() fabric.Marks {
		from, err := r.channel(r.pings, "pings").Subscribe(r.ctx, fabric.Options{})
		r.must(err)
		defer from.Close()
		r.publish(s, 1)
		_, err = from.Next(r.ctx)
		r.must(err)
		return from.Marks()
	})
	reader, err := topic.NewReader(r.ctx, fabric.Reading{Resume: func(_ context.Context, lane string) (transport.Position, error) { return ahead()[lane], nil }})
	r.must(err)
	defer reader.Close()
	for r.publish(s, 1); ; {
		records, err := reader.Read(r.ctx)
		r.must(err)
		if i := slices.IndexFunc(records, func(record fabric.Record) bool { return !record.Filler }); i >= 0 {
			if at := fabric.PositionOf(records[i].Body); at.Seq != 2 {
				r.Errorf("it started at %v", at)
			}
			return
		}
	}
}

// resumption has a named Publisher carry on from its predecessor, which is then refused.
func resumption(r *rig) {
	pings := r.channel(r.pings, "pings")
	open := func(wantResumed uint64) *fabric.Publisher {
		p, err := pings.Publish(r.ctx, fabric.Options{Name: "gateway", Logger: r.logger()})
		r.must(err)
		if r.Cleanup(func() { _ = p.Close(r.ctx) }); p.Resume() != wantResumed {
			r.Fatalf("it resumed after %d, want %d", p.Resume(), wantResumed)
		}
		return p
	}
	first := open(0)
	r.publish(first, 10)
	r.publish(open(10), 5)
	if err := errors.Join(r.send(first, 1, echo.Ping{}), first.Flush(r.ctx)); !strings.Contains(fmt.Sprint(err), "another publisher") {
		r.Errorf("the first got %v", err)
	}
	open(15)
}
