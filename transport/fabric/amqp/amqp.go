// Package amqp is the fabric's driver for AMQP 1.0: see docs/mqtt-amqp.md.
package amqp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	goamqp "github.com/Azure/go-amqp"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/internal/dial"
)

const (
	defaultWindow = 1024
	maxWindow     = 4096
	idleTimeout   = 20 * time.Second
	closeTimeout  = time.Second

	// consumerPlaceholder stands for a reader's name in an address, so that each shard has its own queue.
	consumerPlaceholder = "{consumer}"
)

// Driver returns the driver for amqp:// and amqps://.
func Driver() fabric.Driver {
	return fabric.Driver{Scheme: "amqp", TLSScheme: "amqps", Params: []string{"capability", "queue", "vhost", "window"}, Open: open}
}

type broker struct {
	fabric.Address
	window int // the most messages that are unconfirmed, or unacked
}

func open(address fabric.Address) (fabric.Broker, error) {
	if address.User == "" && address.Password != "" {
		return nil, errors.New("a password needs a user")
	}
	if !slices.Contains([]string{"", queueCapability, topicCapability}, address.Params["capability"]) {
		return nil, errors.New("capability must be queue or topic")
	}
	window, err := address.Number("window", defaultWindow, 1, maxWindow)
	return &broker{address, window}, err
}

type connection struct {
	socket  net.Conn
	conn    *goamqp.Conn
	session *goamqp.Session
}

// connect opens a connection and a session, and calls attach to make their one link.
func (b *broker) connect(ctx context.Context, attach func(context.Context, *connection) error) (*connection, error) {
	return dial.First(ctx, b.Address, func(ctx context.Context, socket net.Conn, host string) (_ *connection, err error) {
		options := &goamqp.ConnOptions{IdleTimeout: idleTimeout, SASLType: goamqp.SASLTypeAnonymous()}
		options.HostName, _, _ = net.SplitHostPort(host)
		if b.Params["vhost"] != "" {
			options.HostName = "vhost:" + b.Params["vhost"]
		}
		if b.User != "" {
			options.SASLType = goamqp.SASLTypePlain(b.User, b.Password)
		}
		c := &connection{socket: socket}
		socket = readBound{socket}
		if c.conn, err = goamqp.NewConn(ctx, socket, options); err != nil {
			return nil, fmt.Errorf("the broker did not let the connection in; check the user, the password and the vhost: %w", b.explainDenial(err, "connect"))
		}
		c.session, err = c.conn.NewSession(ctx, nil)
		if err == nil {
			err = attach(ctx, c)
		}
		if err != nil {
			c.Close()
		}
		return c, err
	})
}

// readBound is a connection that ends when a read fails, and whose writes have no deadline. On a slow link a
// write may take any time, while the broker's heartbeats show that it is alive. The library limits their silence.
type readBound struct{ net.Conn }

func (readBound) SetWriteDeadline(time.Time) error { return nil }

func (c readBound) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err != nil {
		c.Close()
	}
	return n, err
}

// explainDenial wraps fabric.ErrDenied if the broker has refused an action for want of a right.
func (b *broker) explainDenial(err error, action string) error {
	if err == nil || errors.Is(err, fabric.ErrDenied) {
		return err
	}
	cause, isRemote := errors.AsType[*goamqp.Error](err)
	isUnauthorized := isRemote && cause.Condition == goamqp.ErrCondUnauthorizedAccess
	// The library gives SASL's outcome only as text. The code 1 is for bad credentials, and the others for a broker's own trouble.
	isBadLogin := strings.Contains(err.Error(), "auth failed with code 0x1:") || strings.Contains(err.Error(), "no supported auth mechanism")
	if !isUnauthorized && !isBadLogin {
		return err
	}
	return fmt.Errorf("%w: to %s as the user %q: %w", fabric.ErrDenied, action, b.User, err)
}

func (c *connection) Close() {
	defer time.AfterFunc(closeTimeout, func() { c.socket.Close() }).Stop() // a silent broker never answers
	c.conn.Close()
}

// target returns the address to which a writer sends.
func (b *broker) target(ctx context.Context, c *connection) (string, error) {
	switch {
	case strings.Contains(b.Topic, consumerPlaceholder):
		return "", errors.New("an address with " + consumerPlaceholder + " can only be read")
	case !c.isRabbitMQ():
		return b.Topic, nil
	case isRabbitAddress(b.Topic):
		return "/" + b.Topic, nil
	}
	return c.declare(ctx, b.Topic, "")
}

// source returns the address from which a reader receives.
func (b *broker) source(ctx context.Context, c *connection, consumer string) (string, error) {
	address, queue := strings.ReplaceAll(b.Topic, consumerPlaceholder, consumer), strings.ReplaceAll(b.Params["queue"], consumerPlaceholder, consumer)
	switch declares := c.isRabbitMQ() && !isRabbitAddress(address); {
	case declares && queue == "":
		return c.declare(ctx, address, address+"."+consumer)
	case declares:
		return c.declare(ctx, address, queue)
	case queue != "":
		return "", errors.New("the parameter queue is only for a topic that is declared on RabbitMQ; this address names its queue itself")
	case c.isRabbitMQ():
		return "/" + address, nil
	}
	return address, nil
}
