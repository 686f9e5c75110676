package nsq

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	gonsq "github.com/nsqio/go-nsq"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	heartbeat    = 10 * time.Second
	maxSilence   = 2 * heartbeat
	greetTimeout = 3 * time.Second
	bufferBytes  = 64 << 10
)

// connection is to one nsqd. go-nsq's Conn would only log a refusal, and makes a system call for each ack.
type connection struct {
	host    string
	socket  *net.TCPConn
	in      *bufio.Reader
	terms   terms
	maxRdy  int
	silence atomic.Int64 // the longest that a read or a write may take, as a time.Duration
	closed  chan struct{}
	close   func()

	writing sync.Mutex
	out     *bufio.Writer
}

// timedConn fails a read or a write that takes longer than its connection allows.
type timedConn struct {
	net.Conn
	silence *atomic.Int64
}

func (p timedConn) deadline() time.Time { return time.Now().Add(time.Duration(p.silence.Load())) }

func (p timedConn) Read(b []byte) (int, error) {
	_ = p.SetReadDeadline(p.deadline()) // if it fails, so does the read
	return p.Conn.Read(b)
}

func (p timedConn) Write(b []byte) (int, error) {
	_ = p.SetWriteDeadline(p.deadline())
	return p.Conn.Write(b)
}

// connect greets an nsqd, on the best terms that it allows, and then has it accept any commands that are given.
func (b *broker) connect(ctx context.Context, host, name string, asked terms, commands ...*gonsq.Command) (*connection, error) {
	for {
		c, err := b.connectOnce(ctx, host, name, asked, commands)
		refused, isRefusal := errors.AsType[refusal](err)
		if !isRefusal || !asked.concede(refused) {
			return c, err
		}
	}
}

func (b *broker) connectOnce(ctx context.Context, host, name string, asked terms, commands []*gonsq.Command) (*connection, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	c := &connection{host: host, socket: socket.(*net.TCPConn), terms: asked, closed: make(chan struct{})}
	c.silence.Store(int64(maxSilence))
	c.close = sync.OnceFunc(func() { close(c.closed); socket.Close() })
	keep := context.AfterFunc(ctx, c.close)
	err = b.greet(ctx, c, name)
	for i := 0; err == nil && i < len(commands); i++ {
		_, err = c.ask(commands[i])
	}
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		c.close()
		return nil, fmt.Errorf("%s: %w", host, err)
	}
	if asked.heartbeat > 0 {
		go c.keepAlive()
	}
	return c, nil
}

type identity struct {
	ClientID     string `json:"client_id"`
	UserAgent    string `json:"user_agent"`
	Negotiates   bool   `json:"feature_negotiation"`
	TLS          bool   `json:"tls_v1"`
	HeartbeatMS  int64  `json:"heartbeat_interval"`
	TimeoutMS    int64  `json:"msg_timeout"`
	FlushMS      int64  `json:"output_buffer_timeout"`
	BufferedSize int    `json:"output_buffer_size"`
}

type features struct {
	MaxRdy       int  `json:"max_rdy_count"`
	TLS          bool `json:"tls_v1"`
	AuthRequired bool `json:"auth_required"`
}

func (b *broker) greet(ctx context.Context, c *connection, name string) error {
	self := identity{name, "tandem", true, b.TLS != nil, c.terms.heartbeat.Milliseconds(), c.terms.timeout.Milliseconds(), c.terms.flush.Milliseconds(), 0}
	if c.terms.heartbeat == 0 {
		self.HeartbeatMS = -1
	}
	if c.terms.flush == 0 {
		self.BufferedSize = -1 // or a lone message would wait 250 ms
	}
	body, err := json.Marshal(self)
	if err != nil {
		return err
	}
	c.use(c.socket)
	_, _ = c.out.Write(gonsq.MagicV2) // the flush reports any failure
	answer, err := c.ask(&gonsq.Command{Name: []byte("IDENTIFY"), Body: body})
	var granted features
	if err != nil {
		return err
	} else if json.Unmarshal(answer, &granted) != nil {
		return errNotNSQ
	}
	c.maxRdy = granted.MaxRdy
	if self.TLS && !granted.TLS {
		return errors.New("the URL asks for TLS, and this nsqd has no certificate")
	} else if self.TLS {
		encrypted, err := secure.Credentials{TLS: b.TLS}.Encrypt(ctx, c.socket, c.host)
		if err != nil {
			return err
		}
		c.use(encrypted)
		if _, err := c.response(); err != nil {
			return err
		}
	}
	if granted.AuthRequired && b.Password == "" {
		return fmt.Errorf("%w: this nsqd wants a secret; give it as nsq://:SECRET@HOST:PORT/TOPIC, or with password-file", fabric.ErrDenied)
	} else if granted.AuthRequired {
		_, err = c.ask(&gonsq.Command{Name: []byte("AUTH"), Body: []byte(b.Password)})
	}
	return err
}

func (c *connection) use(socket net.Conn) {
	timed := timedConn{socket, &c.silence}
	c.in = bufio.NewReaderSize(timed, bufferBytes)
	c.out = bufio.NewWriterSize(timed, bufferBytes)
}

// keepAlive does not wait for nsqd's heartbeats, since a reader that is full reads nothing.
func (c *connection) keepAlive() {
	for {
		select {
		case <-time.After(c.terms.heartbeat / 2):
			_ = c.send(gonsq.Nop()) // the next read fails too
		case <-c.closed:
			return
		}
	}
}

func (c *connection) send(commands ...*gonsq.Command) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	for _, command := range commands {
		if _, err := command.WriteTo(c.out); err != nil {
			return err
		}
	}
	return c.out.Flush()
}

// next returns the next frame that is not a heartbeat.
func (c *connection) next() (frame, error) {
	for {
		f, err := readFrame(c.in)
		if err != nil || !f.is("_heartbeat_") {
			return f, err
		}
	}
}

func (c *connection) response() ([]byte, error) {
	f, err := c.next()
	if err == nil && f.kind != gonsq.FrameTypeResponse {
		err = refusal(f.data)
	}
	return f.data, err
}

func (c *connection) ask(command *gonsq.Command) ([]byte, error) {
	unsent := c.send(command)
	answer, err := c.response()
	return answer, cmp.Or(err, unsent) // a refusal says more than the broken pipe that follows it
}
