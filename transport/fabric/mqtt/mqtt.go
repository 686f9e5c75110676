// Package mqtt is the fabric's driver for MQTT 3.1.1: see docs/mqtt-amqp.md.
package mqtt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	paho "github.com/eclipse/paho.mqtt.golang"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/dial"
)

const (
	// QoS 2 would add a round trip and nothing else: what it remembers dies with a node.
	atLeastOnce = 1

	maxPayloadBytes = 255 << 20 // a packet's length has 28 bits
	keepAlive       = 10 * time.Second
	closeTimeout    = time.Second
)

// Driver returns the driver for mqtt:// and mqtts://.
func Driver() fabric.Driver {
	return fabric.Driver{Scheme: "mqtt", TLSScheme: "mqtts", Params: []string{"client-id", "max-bytes"}, Open: open}
}

type broker struct {
	fabric.Address
	maxBytes int
}

func open(address fabric.Address) (fabric.Broker, error) {
	if !isPlainText(address.Topic) || !isPlainText(address.Params["client-id"]) {
		return nil, errors.New("a topic and a client-id must be UTF-8, with no control characters")
	}
	levels := strings.Split(address.Topic, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && len(level) > 1 || level == "#" && i < len(levels)-1 {
			return nil, errors.New("in a topic, + and # must each be a whole level, and # the last")
		}
	}
	maxBytes, err := address.Number("max-bytes", maxPayloadBytes, 1, maxPayloadBytes)
	return &broker{address, maxBytes}, err
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// clientID differs for each topic, since a broker lets an id have only one connection.
func (b *broker) clientID(role, name string) string {
	topic := sha256.Sum256([]byte(b.Topic))
	return fmt.Sprintf("tandem-%s-%s-%x", role, name, topic[:4])
}

// connection is a client that never reconnects: paho can report success for a
// publish that was under way when it did, though no broker has confirmed it.
type connection struct {
	client paho.Client
	alive  context.Context // its cause says why it ended
	end    context.CancelCauseFunc
}

// connect asks the broker for a lasting session, unless receive is nil.
func (b *broker) connect(ctx context.Context, id string, receive func(*connection, paho.Message)) (*connection, error) {
	return dial.First(ctx, b.Address, func(ctx context.Context, conn net.Conn, host string) (*connection, error) {
		c := new(connection)
		c.alive, c.end = context.WithCancelCause(context.Background())
		options := paho.NewClientOptions().SetProtocolVersion(4).SetClientID(id).SetUsername(b.User).SetPassword(b.Password).
			SetAutoReconnect(false).SetAutoAckDisabled(true).SetCleanSession(receive == nil).SetStore(noStore{}).
			SetKeepAlive(keepAlive).SetPingTimeout(keepAlive).SetLogger(slog.New(slog.DiscardHandler)).
			SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return conn, nil }).
			SetConnectionLostHandler(func(_ paho.Client, err error) {
				c.end(fmt.Errorf("lost the broker, or another client took the id %s: %w", id, err))
			})
		options.Servers = []*url.URL{{Scheme: "tcp", Host: host}}
		if receive != nil {
			// What a session holds arrives before any subscription is made.
			options.SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) { receive(c, m) })
		}
		c.client = paho.NewClient(options)
		if err := c.await(ctx, c.client.Connect()); err != nil {
			c.end(err)
			return nil, err
		}
		return c, nil
	})
}

func (c *connection) await(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		return token.Error()
	case <-c.alive.Done():
	case <-ctx.Done():
	}
	return cmp.Or(context.Cause(ctx), context.Cause(c.alive))
}

func (c *connection) Close() {
	c.end(net.ErrClosed)
	c.client.Disconnect(uint(closeTimeout.Milliseconds()))
}
