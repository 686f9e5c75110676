package queues

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
)

// conn is for the protocols that are made of lines. The benchmark's bodies have no line break.
type conn struct {
	net.Conn
	in  *bufio.Reader
	out []byte
}

func dial(ctx context.Context, address string) (*conn, error) {
	c, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { c.Close() })
	return &conn{Conn: c, in: bufio.NewReaderSize(c, 1024)}, nil
}

// ask sends a command, and returns the next line.
func (c *conn) ask(want, format string, values ...any) ([]byte, error) {
	c.out = fmt.Appendf(c.out[:0], format, values...)
	if _, err := c.Write(c.out); err != nil {
		return nil, err
	}
	return c.expect(want)
}

// expect returns what follows a prefix on the next line.
func (c *conn) expect(prefix string) ([]byte, error) {
	line, err := c.in.ReadSlice('\n')
	rest, found := bytes.CutPrefix(line, []byte(prefix))
	if err == nil && !found {
		err = fmt.Errorf("got %q, want %q", line, prefix)
	}
	return bytes.TrimSpace(rest), err
}

type kestrel string

func (k kestrel) produce(ctx context.Context, queue string) (func([]byte) error, error) {
	c, err := dial(ctx, string(k))
	return func(body []byte) error {
		_, err := c.ask("STORED", "set %s 0 0 %d\r\n%s\r\n", queue, len(body), body)
		return err
	}, err
}

func (k kestrel) consume(ctx context.Context, queue string, handle func([]byte)) (func() error, error) {
	c, err := dial(ctx, string(k))
	return func() error {
		for {
			if _, err := c.ask("VALUE", "get %s/close/open/t=3600000\r\n", queue); err != nil {
				return err
			} else if err := c.handleLine(handle); err != nil {
				return err
			} else if _, err := c.expect("END"); err != nil {
				return err
			}
		}
	}, err
}

func (c *conn) handleLine(handle func([]byte)) error {
	body, err := c.expect("")
	if err == nil {
		handle(body)
	}
	return err
}

type beanstalkd string

func startBeanstalkd(fsync string) func(context.Context, *site) (broker, error) {
	return func(ctx context.Context, s *site) (broker, error) {
		address := s.group.Address()
		host, port, _ := net.SplitHostPort(address)
		_, err := s.group.StartServer(ctx, "beanstalkd", address, "beanstalkd", "-l", host, "-p", port, "-b", s.dir, fsync)
		return beanstalkd(address), err
	}
}

func (b beanstalkd) produce(ctx context.Context, queue string) (func([]byte) error, error) {
	c, err := dial(ctx, string(b))
	if err == nil {
		_, err = c.ask("USING", "use %s\r\n", queue)
	}
	return func(body []byte) error {
		_, err := c.ask("INSERTED", "put 0 0 600 %d\r\n%s\r\n", len(body), body)
		return err
	}, err
}

func (b beanstalkd) consume(ctx context.Context, queue string, handle func([]byte)) (func() error, error) {
	c, err := dial(ctx, string(b))
	if err == nil {
		_, err = c.ask("WATCHING", "watch %s\r\n", queue)
	}
	return func() error {
		for job, err := c.ask("RESERVED ", "reserve\r\n"); ; job, err = c.expect("RESERVED ") {
			if err != nil {
				return err
			}
			id := string(bytes.Fields(job)[0])
			if err := c.handleLine(handle); err != nil {
				return err
			} else if _, err := c.ask("DELETED", "delete %s\r\nreserve\r\n", id); err != nil {
				return err
			}
		}
	}, err
}
