package nats

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	natsio "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/slow"
)

// session is one connection to a stream. It never reconnects.
type session struct {
	*natsio.Conn
	socket *slow.Conn
	stream jetstream.Stream
}

// connect makes the stream if it is missing, and the URL says how.
func (b *broker) connect(ctx context.Context) (*session, error) {
	s := new(session)
	var err error
	s.Conn, err = natsio.Connect("nats://"+strings.Join(b.address.Hosts, ",nats://"), b.options(s)...)
	if err != nil {
		return nil, err
	}
	err = s.within(ctx, func(ctx context.Context) error { return b.findStream(ctx, s) })
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (b *broker) options(s *session) []natsio.Option {
	a := b.address
	options := []natsio.Option{
		natsio.Name("tandem"), natsio.NoReconnect(), natsio.SetCustomDialer(s), natsio.FlusherTimeout(b.timeout.Longest()),
		natsio.ErrorHandler(s.notice), // the default prints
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

// Dial implements natsio.CustomDialer.
func (s *session) Dial(network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: natsio.DefaultTimeout}
	conn, err := dialer.DialContext(context.Background(), network, address)
	if err != nil {
		return nil, err
	}
	s.socket = &slow.Conn{Conn: conn}
	return s.socket, nil
}

// notice hangs up when the server refuses a subject. It never answers the request, which would otherwise wait out its time.
func (*session) notice(conn *natsio.Conn, _ *natsio.Subscription, err error) {
	if errors.Is(err, natsio.ErrPermissionViolation) {
		conn.Close()
	}
}

func (b *broker) findStream(ctx context.Context, s *session) error {
	js, err := jetstream.New(s.Conn)
	if err != nil {
		return err
	}
	name := b.address.Topic
	s.stream, err = js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if b.replicas == 0 {
			return fmt.Errorf("there is no stream %s; with replicas=N in the URL it would be made", name)
		}
		s.stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: name, Subjects: []string{name, name + ".>"}, Replicas: b.replicas,
			MaxAge: time.Duration(b.keepHours) * time.Hour, AllowAtomicPublish: true,
		})
	}
	if err == nil && s.stream.CachedInfo().Config.Retention != jetstream.LimitsPolicy {
		return fmt.Errorf("stream %s must have the retention policy limits, since others discard by acks", name)
	}
	return err
}

var errSilent = errors.New("the server has gone silent")

// within makes a request, and gives it up after an answerTimeout in which no byte has arrived.
func (s *session) within(ctx context.Context, request func(context.Context) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go s.watch(watched, cancel)
	err := request(watched)
	if err != nil && errors.Is(context.Cause(watched), errSilent) {
		err = errSilent
	}
	return s.explain(err)
}

func (s *session) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	const checks = 4
	received := s.socket.Received()
	silent := 0
	for range pace.Ticks(ctx, answerTimeout/checks) {
		silent++
		if now := s.socket.Received(); now != received {
			received, silent = now, 0
		}
		if silent == checks {
			cancel(errSilent)
		}
	}
}

// explain adds the server's last asynchronous error, which for a refusal names the subject.
func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	aside := s.LastError()
	switch {
	case errors.Is(err, fabric.ErrDenied):
		return err
	case errors.Is(aside, natsio.ErrPermissionViolation):
		return fmt.Errorf("%w: %w", fabric.ErrDenied, aside)
	case aside != nil && !errors.Is(err, aside):
		return fmt.Errorf("%w (%w)", err, aside)
	}
	return err
}
