// Package nats is the fabric's driver for NATS JetStream.
//
// The topic nats://HOST:PORT/NAME is the stream NAME. A reader takes all of it, and a
// writer publishes to NAME.from.PUBLISHER. Nothing rests on the server's window
// for duplicates, nor on a consumer's acks.
package nats

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	// answerTimeout is how long the server may take to answer. A cluster gives no answer during an election.
	answerTimeout = 3 * time.Second

	maxBatch     = 1000 // the server's default limit on an atomic batch
	maxNameBytes = 100
)

// Driver returns the driver for nats:// URLs.
func Driver() fabric.Driver {
	return fabric.Driver{Scheme: "nats", Params: []string{"replicas", "keep-hours", "batch", "creds"}, Open: open}
}

type broker struct {
	address                    fabric.Address
	replicas, keepHours, batch int
}

func open(address fabric.Address) (fabric.Broker, error) {
	if name := address.Topic; len(name) > maxNameBytes || strings.ContainsAny(name, `.*>/\ `) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return nil, fmt.Errorf(`a stream's name has up to %d bytes, and no space or any of . * > / \`, maxNameBytes)
	}
	b := &broker{address: address}
	var errs [3]error
	b.replicas, errs[0] = address.Number("replicas", 0, 1, 5)
	b.keepHours, errs[1] = address.Number("keep-hours", 7*24, 1, 1_000_000)
	b.batch, errs[2] = address.Number("batch", maxBatch, 1, 100*maxBatch)
	return b, errors.Join(errs[:]...)
}

// connect returns the stream, which it makes if the URL says how.
func (b *broker) connect(ctx context.Context) (*natsio.Conn, jetstream.Stream, error) {
	conn, err := natsio.Connect("nats://"+strings.Join(b.address.Hosts, ",nats://"), b.options()...)
	if err != nil {
		return nil, nil, err
	}
	stream, err := b.stream(ctx, conn)
	if err != nil {
		conn.Close()
		return nil, nil, err
	}
	return conn, stream, nil
}

func (b *broker) options() []natsio.Option {
	a := b.address
	options := []natsio.Option{
		natsio.Name("tandem"), natsio.NoReconnect(), natsio.FlusherTimeout(answerTimeout),
		natsio.ErrorHandler(func(*natsio.Conn, *natsio.Subscription, error) {}), // the default prints; see explain
	}
	if a.Password != "" && a.User == "" {
		options = append(options, natsio.Token(a.Password))
	} else if a.User != "" {
		options = append(options, natsio.UserInfo(a.User, a.Password))
	}
	if file := a.Params["creds"]; file != "" {
		options = append(options, natsio.UserCredentials(file))
	}
	if a.TLS != nil {
		options = append(options, natsio.Secure(a.TLS.Clone()))
	}
	return options
}

func (b *broker) stream(ctx context.Context, conn *natsio.Conn) (jetstream.Stream, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	name := b.address.Topic
	stream, err := js.Stream(ctx, name)
	switch missing := errors.Is(err, jetstream.ErrStreamNotFound); {
	case missing && b.replicas == 0:
		return nil, fmt.Errorf("there is no stream %s; with replicas=N in the URL it would be made", name)
	case missing:
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: name, Subjects: []string{name, name + ".>"}, Replicas: b.replicas,
			MaxAge: time.Duration(b.keepHours) * time.Hour, AllowAtomicPublish: true,
		})
	}
	if err != nil {
		return nil, explain(conn, err)
	} else if stream.CachedInfo().Config.Retention != jetstream.LimitsPolicy {
		return nil, fmt.Errorf("stream %s must have the retention policy limits, since others discard by acks", name)
	}
	return stream, nil
}

// explain adds the server's last asynchronous error. A lack of permission otherwise shows only as a timeout.
func explain(conn *natsio.Conn, err error) error {
	if aside := conn.LastError(); aside != nil && !errors.Is(err, aside) {
		return fmt.Errorf("%w (%w)", err, aside)
	}
	return err
}
