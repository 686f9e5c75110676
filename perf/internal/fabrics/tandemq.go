package fabrics

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
	"github.com/tandem-platform/tandem/transport/stream"
)

// Tandemq is one node of tandemq, which is this program as a child.
func Tandemq() Kind {
	return Kind{Name: "tandemq", Driver: tandemq.Driver(), Log: true, Find: func() error { return nil }, Start: startTandemq}
}

type tandemqServer struct {
	node    *launch.Node
	address string
	client  *stream.Client
}

func startTandemq(ctx context.Context, group *launch.Group, dir string) (_ Server, err error) {
	s := &tandemqServer{address: group.Address()}
	s.node, err = group.StartAlone(ctx, "tandemq", dir, child("tandemq", "--http", s.address)...)
	if err != nil {
		return nil, err
	}
	s.client, err = stream.New(s.address, stream.Options{})
	return s, err
}

func (s *tandemqServer) Topic(_ context.Context, name string) (string, error) {
	return fmt.Sprintf("tandemq://%s/%s", s.address, name), nil
}

func (s *tandemqServer) Restart(ctx context.Context) error {
	return s.WhileDown(ctx, func() error { return nil })
}

func (s *tandemqServer) WhileDown(ctx context.Context, change func() error) error {
	s.node.Kill()
	if err := change(); err != nil {
		return err
	}
	if err := s.node.Start(); err != nil {
		return err
	}
	return launch.AwaitPort(ctx, s.address)
}

func (s *tandemqServer) Discard(ctx context.Context, topic string) error {
	return s.delete(ctx, topic+"/messages")
}

// Remake leaves the making to the next record.
func (s *tandemqServer) Remake(ctx context.Context, topic string) error { return s.delete(ctx, topic) }

func (s *tandemqServer) Append(ctx context.Context, topic string, body []byte) error {
	producer, err := s.client.Producer(ctx, topic, "")
	if err != nil {
		return err
	}
	var batch stream.Batch
	if err := batch.Add(nil, body); err != nil {
		return err
	}
	return producer.Append(ctx, &batch)
}

func (s *tandemqServer) delete(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, "http://"+s.address+"/v1/queues/"+path, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		return fmt.Errorf("deleting %s: %s", path, response.Status)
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
	var batch stream.Batch
	return batched(ctx, func(bodies [][]byte) (err error) {
		for i := 0; i < len(bodies) && err == nil; i++ {
			if err = batch.Add(nil, bodies[i]); err == nil && (batch.Full() || i == len(bodies)-1) {
				err = producer.Append(ctx, &batch)
				batch.Reset()
			}
		}
		return err
	}), nil
}
