package fabrics

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/tandem-platform/tandem/apps/launch"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
	"github.com/tandem-platform/tandem/transport/stream"
)

func tandemqKind() Kind {
	return Kind{Name: "tandemq", Driver: tandemq.Driver(), Log: true, Find: func() error { return nil }, Start: startTandemq}
}

type tandemqServer struct {
	node    *launch.Node
	address string
	client  *stream.Client
}

func startTandemq(ctx context.Context, group *launch.Group, dir string) (Server, error) {
	addresses, err := group.Addresses(1)
	if err != nil {
		return nil, err
	}
	s := &tandemqServer{address: addresses[0]}
	command, err := child("tandemq", "--http", s.address)
	if err != nil {
		return nil, err
	} else if s.node, err = group.StartAlone(ctx, "tandemq", dir, command...); err != nil {
		return nil, err
	}
	s.client, err = stream.New(s.address, stream.Options{})
	return s, err
}

func (s *tandemqServer) Topic(_ context.Context, name string) (string, error) {
	return fmt.Sprintf("tandemq://%s/%s", s.address, name), nil
}

func (s *tandemqServer) Restart(ctx context.Context) error {
	s.node.Kill()
	if err := s.node.Start(); err != nil {
		return err
	}
	return launch.AwaitPort(ctx, s.address)
}

func (s *tandemqServer) Discard(ctx context.Context, topic string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, "http://"+s.address+"/v1/queues/"+topic+"/messages", http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("purging %s: %s", topic, response.Status)
	}
	return nil
}

func (s *tandemqServer) Consume(ctx context.Context, topic string, handle func([]byte)) error {
	go func() {
		reader := s.client.Read(topic, stream.Range{Follow: true})
		defer reader.Close()
		for record, err := reader.Next(ctx); err == nil; record, err = reader.Next(ctx) {
			handle(bytes.Clone(record.Body)) // a relay keeps it for longer than the reader does
		}
	}()
	return nil
}

func (s *tandemqServer) Produce(ctx context.Context, topic string) (Producer, error) {
	producer, err := s.client.Producer(ctx, topic, "")
	if err != nil {
		return nil, err
	}
	p := &tandemqProducer{bodies: make(chan []byte, 16*maxWindowed), flushed: make(chan struct{}, 1)}
	var fail context.CancelCauseFunc
	p.life, fail = context.WithCancelCause(ctx)
	go func() { fail(p.run(producer)) }()
	return p, nil
}

// tandemqProducer sends as one batch whatever has come while the last was on its way.
type tandemqProducer struct {
	life    context.Context
	bodies  chan []byte // nil asks for a flush
	flushed chan struct{}
}

func (p *tandemqProducer) run(producer *stream.Producer) (err error) {
	for batch := new(stream.Batch); err == nil; {
		select {
		case <-p.life.Done():
			return nil
		case body := <-p.bodies:
			if body != nil {
				err = batch.Add(nil, body)
			}
			if err == nil && (body == nil || batch.Full() || len(p.bodies) == 0) {
				err = producer.Append(p.life, batch)
				batch.Reset()
			}
			if err == nil && body == nil {
				p.flushed <- struct{}{}
			}
		}
	}
	return err
}

func (p *tandemqProducer) Send(_ context.Context, body []byte) error {
	select {
	case p.bodies <- body:
		return nil
	case <-p.life.Done():
		return context.Cause(p.life)
	}
}

func (p *tandemqProducer) Flush(ctx context.Context) error {
	if err := p.Send(ctx, nil); err != nil {
		return err
	}
	select {
	case <-p.flushed:
		return nil
	case <-p.life.Done():
		return context.Cause(p.life)
	}
}
