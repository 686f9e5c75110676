package fabrics

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// path is the way of a trial's messages, from send to the meter.
type path struct {
	*Bench
	send    func(context.Context, *echo.Ping) error
	meter   *meter
	fail    context.CancelCauseFunc
	closers []func()
}

func (p *path) close() {
	for _, closer := range slices.Backward(p.closers) {
		closer()
	}
}

type topic struct{ name, url string }

// newTopics returns the same one twice, unless the messages are to be relayed.
func (p *path) newTopics(ctx context.Context, relayed bool) (first, last topic, err error) {
	next := func() (t topic, err error) {
		p.topics++
		t.name = fmt.Sprint("bench", p.topics)
		t.url, err = p.server.Topic(ctx, t.name)
		return t, err
	}
	if first, err = next(); err != nil || !relayed {
		return first, first, err
	}
	last, err = next()
	return first, last, err
}

func (p *path) check(err error) {
	if err != nil {
		p.fail(err)
	}
}

func (p *path) connectBare(ctx context.Context, relayed bool) error {
	first, last, err := p.newTopics(ctx, relayed)
	if err != nil {
		return err
	}
	if relayed {
		onward, err := p.server.Produce(ctx, last.name)
		if err != nil {
			return err
		} else if err = p.server.Consume(ctx, first.name, func(body []byte) { p.check(onward(ctx, body)) }); err != nil {
			return err
		}
	}
	produce, err := p.server.Produce(ctx, first.name)
	if err != nil {
		return err
	}
	p.send = func(ctx context.Context, m *echo.Ping) error {
		return produce(ctx, m.AppendTo(make([]byte, 0, 32)))
	}
	var m echo.Ping
	return p.server.Consume(ctx, last.name, func(body []byte) {
		p.check(m.Decode(body))
		p.meter.arrive(m.Due)
	})
}

func (p *path) connectTandem(ctx context.Context, relayed bool) error {
	first, last, err := p.newTopics(ctx, relayed)
	if err != nil {
		return err
	}
	pings, err := p.kind.channelOn(first.url, "pings")
	if err != nil {
		return err
	}
	answers := pings
	if relayed {
		if answers, err = p.kind.channelOn(last.url, "pongs"); err != nil {
			return err
		} else if err = p.startPair(ctx, first, last); err != nil {
			return err
		}
	}
	publisher, err := pings.Publish(ctx, fabric.Options{})
	if err != nil {
		return err
	}
	p.closers = append(p.closers, func() { _ = publisher.Close(ctx) }) // all that it sent has been counted
	var payload []byte
	p.send = func(ctx context.Context, m *echo.Ping) error {
		payload = m.AppendTo(payload[:0])
		return publisher.Send(ctx, echo.TypeOfPing, payload)
	}
	subscriber, err := answers.Subscribe(ctx, fabric.Options{})
	if err == nil {
		go func() { p.fail(p.consume(ctx, subscriber)) }()
	}
	return err
}

func (p *path) consume(ctx context.Context, subscriber *fabric.Subscriber) error {
	defer subscriber.Close()
	var ping echo.Ping
	var pong echo.Pong
	for {
		m, err := subscriber.Next(ctx)
		if err != nil {
			return err
		}
		subscriber.Ack()
		if m.Type == echo.TypeOfPing {
			p.check(ping.Decode(m.Payload))
			p.meter.arrive(ping.Due)
		} else {
			p.check(pong.Decode(m.Payload))
			p.meter.arrive(pong.Due)
		}
	}
}

func (p *path) startPair(ctx context.Context, from, to topic) error {
	command := child("node", "--log-level=warn", "--timeout=5s", "--consume", "pings="+from.url, "--publish", "pongs="+to.url)
	pair, err := p.group.NewPair("echo", filepath.Join(p.dir, from.name), command...)
	if err != nil {
		return err
	}
	p.closers = append(p.closers, func() {
		for _, n := range slices.Backward(pair[:]) {
			if n.Process != nil {
				n.Kill()
			}
		}
	})
	return pair.Start(ctx)
}
