package amqp_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/amqp"
)

// The tests on RabbitMQ are in perf/internal/fabrics. These script the opening of other brokers, byte by byte.

func text(s string) string   { return "\xa1" + string([]byte{byte(len(s))}) + s }
func symbol(s string) string { return "\xa3" + string([]byte{byte(len(s))}) + s }

func compound(code byte, items ...string) string {
	body := strings.Join(items, "")
	return string([]byte{code, byte(len(body) + 1), byte(len(items))}) + body
}

func described(descriptor byte, fields ...string) string {
	return string([]byte{0, 0x53, descriptor}) + compound(0xc0, fields...)
}

func frame(kind byte, body string) string {
	return string(binary.BigEndian.AppendUint32(nil, uint32(8+len(body)))) + string([]byte{2, kind, 0, 0}) + body
}

func readFrame(from io.Reader) []byte {
	head := make([]byte, 8)
	if _, err := io.ReadFull(from, head); err != nil || bytes.HasPrefix(head, []byte("AMQP")) {
		return head
	}
	body := make([]byte, binary.BigEndian.Uint32(head)-8)
	_, _ = io.ReadFull(from, body)
	return body
}

// startBroker serves one client, and refuses its link for want of a right. It passes on the client's attach frame.
func startBroker(t *testing.T, product string, saslCode byte) (address string, attach <-chan []byte) {
	const null, zero, hundred, plain, sasl = "\x40", "\x43", "\x52\x64", 0, 1
	answers := []string{
		"AMQP\x03\x01\x00\x00" + frame(sasl, described(0x40, symbol("PLAIN"))),
		frame(sasl, described(0x44, string([]byte{0x50, saslCode}))),
		"AMQP\x00\x01\x00\x00",
		frame(plain, described(0x10, text("broker"), null, null, null, null, null, null, null, null, compound(0xc1, symbol("product"), text(product)))),
		frame(plain, described(0x11, "\x60\x00\x00", zero, hundred, hundred)),
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	attached := make(chan []byte, 1)
	go func() {
		defer close(attached)
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		for _, answer := range answers {
			readFrame(conn)
			_, _ = io.WriteString(conn, answer)
		}
		attached <- readFrame(conn)
		_, _ = io.WriteString(conn, frame(plain, described(0x18, described(0x1d, symbol("amqp:unauthorized-access"), text("no")))))
		readFrame(conn)
	}()
	return listener.Addr().String(), attached
}

// openLink returns what opening a reader or a writer says.
func openLink(t *testing.T, url string, reads bool) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	topic, err := fabric.Parse("amqp://clerk:hunter2@"+url, amqp.Driver())
	testkit.Must(t, err)
	if reads {
		_, err = topic.NewReader(ctx, fabric.Reading{})
	} else {
		_, err = topic.NewWriter(ctx, "p")
	}
	return err
}

func TestArtemisIsAskedForAQueue(t *testing.T) {
	const artemis = "apache-activemq-artemis"
	for _, c := range []struct{ product, path, want string }{
		{artemis, "orders", "queue"},
		{artemis, "orders?capability=topic", "topic"},
		{artemis, "orders::shard1", ""},
		{"Solace PubSub+", "orders", ""},
		{"ActiveMQ", "orders?capability=queue", "queue"},
	} {
		for right, reads := range map[string]bool{"to send to orders": false, "to receive from orders": true} {
			address, attach := startBroker(t, c.product, 0)
			err := openLink(t, address+"/"+c.path, reads)
			if !errors.Is(err, fabric.ErrDenied) || !strings.Contains(err.Error(), right) {
				t.Errorf("%+v gave error %v", c, err)
			}
			// A terminus's capabilities are its last field, so they follow its address.
			_, terminus, _ := strings.Cut(string(<-attach), "orders")
			for _, capability := range []string{"queue", "topic"} {
				if strings.Contains(terminus, "\x05"+capability) != (capability == c.want) {
					t.Errorf("%+v attached with %q", c, terminus)
				}
			}
		}
	}
}

func TestOnlyBadCredentialsAreADeniedLogin(t *testing.T) {
	const badCredentials, passingTrouble = 1, 4
	for code, denied := range map[byte]bool{badCredentials: true, passingTrouble: false} {
		address, _ := startBroker(t, "any", code)
		err := openLink(t, address+"/orders", false)
		if err == nil || errors.Is(err, fabric.ErrDenied) != denied || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the code %d gave error %v", code, err)
		}
	}
}
