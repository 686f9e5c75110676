// Package mqtt is the fabric's driver for MQTT: see docs/mqtt-amqp.md.
package mqtt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/dial"
	"github.com/tandem-platform/tandem/transport/fabric/internal/slow"
)

const (
	// QoS 2 would add a round trip and nothing else: what it remembers dies with a node.
	atLeastOnce = 1

	maxPayloadBytes = 255 << 20 // a packet's length has 28 bits
	keepAlive       = 10 * time.Second
	maxSilence      = 2 * keepAlive
	closeTimeout    = time.Second
)

// Driver returns the driver for mqtt:// and mqtts://.
func Driver() fabric.Driver {
	return fabric.Driver{Scheme: "mqtt", TLSScheme: "mqtts", Params: []string{"client-id", "max-bytes", "subscribers"}, Open: open}
}

type broker struct {
	fabric.Address
	maxBytes     int
	mayGoUnheard bool // a message that has no subscriber counts as confirmed

	timeout  slow.Timeout // for confirming a write
	sessions sync.Map     // the ids of the readers that have had a session
}

var errOnlyQoS0 = errors.New("the broker grants only QoS 0, which loses messages")

func open(address fabric.Address) (fabric.Broker, error) {
	if !isPlainText(address.Topic) || !isPlainText(address.Params["client-id"]) {
		return nil, errors.New("a topic and a client-id must be UTF-8, with no control characters")
	}
	if max(len(address.Topic), len(address.User), len(address.Password)) > maxTextBytes {
		return nil, fmt.Errorf("a topic, a user and a password may each have up to %d bytes", maxTextBytes)
	}
	subscribers := cmp.Or(address.Params["subscribers"], "required")
	if subscribers != "required" && subscribers != "optional" {
		return nil, errors.New("subscribers must be required or optional")
	}
	levels := strings.Split(address.Topic, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && len(level) > 1 || level == "#" && i < len(levels)-1 {
			return nil, errors.New("in a topic, + and # must each be a whole level, and # the last")
		}
	}
	maxBytes, err := address.Number("max-bytes", maxPayloadBytes, 1, maxPayloadBytes)
	return &broker{Address: address, maxBytes: maxBytes, mayGoUnheard: subscribers == "optional", timeout: slow.Timeout{Base: maxSilence}}, err
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// clientID differs for each topic, since a broker lets an id have only one connection.
func (b *broker) clientID(role, name string) string {
	topic := sha256.Sum256([]byte(b.Topic))
	return fmt.Sprintf("tandem-%s-%s-%x", role, name, topic[:4])
}

// connection is a reader's client, which speaks MQTT 3.1.1 and never reconnects.
type connection struct {
	conn    net.Conn
	client  paho.Client
	resumed bool            // the broker had the session already
	alive   context.Context // its cause says why it ended
	end     context.CancelCauseFunc
}

// connect asks the broker for a lasting session.
func (b *broker) connect(ctx context.Context, id string, receive func(*connection, paho.Message)) (*connection, error) {
	return dial.First(ctx, b.Address, func(ctx context.Context, conn net.Conn, host string) (*connection, error) {
		const never = time.Duration(math.MaxInt64)
		c := &connection{conn: conn}
		c.alive, c.end = context.WithCancelCause(context.Background())
		options := paho.NewClientOptions().SetProtocolVersion(uint(version311)).SetClientID(id).SetUsername(b.User).SetPassword(b.Password).
			SetAutoReconnect(false).SetAutoAckDisabled(true).SetCleanSession(false).SetStore(noStore{}).
			SetKeepAlive(keepAlive).SetPingTimeout(never).SetLogger(slog.New(slog.DiscardHandler)).
			SetCustomOpenConnectionFn(func(*url.URL, paho.ClientOptions) (net.Conn, error) { return dial.LimitSilence(conn, maxSilence), nil }).
			SetConnectionLostHandler(func(_ paho.Client, err error) {
				c.end(fmt.Errorf("lost the broker, or another client took the id %s: %w", id, err))
			})
		options.Servers = []*url.URL{{Scheme: "tcp", Host: host}}
		// What a session holds arrives before any subscription is made.
		options.SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) { receive(c, m) })
		c.client = paho.NewClient(options)
		token := c.client.Connect().(*paho.ConnectToken)
		err := c.await(ctx, token)
		if errors.Is(err, packets.ErrorRefusedNotAuthorised) || errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword) {
			err = b.connectError(notAuthorized)
		}
		if err != nil {
			c.end(err)
			return nil, err
		}
		c.resumed = token.SessionPresent()
		go keepPinging(c.alive, conn, keepAlive)
		return c, nil
	})
}

// keepPinging shows the broker that a client is alive. It waits for no answer,
// since on a slow link that comes only after all the messages ahead of it.
func keepPinging(alive context.Context, conn net.Conn, keepAlive time.Duration) {
	for pace.Sleep(alive, keepAlive/2) == nil {
		_, _ = conn.Write([]byte{pingPacket, 0}) // the next read fails too
	}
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

// Close waits for the broker to hang up, by when that has read the last acks. Otherwise
// the next connection could take the session first, and be sent their messages again.
func (c *connection) Close() {
	c.end(net.ErrClosed)
	dial.Linger(c.conn)
	c.client.Disconnect(uint(closeTimeout.Milliseconds()))
}
