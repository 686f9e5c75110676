package rawio

import (
	"errors"
	"io"
	"net"
	"syscall"
	"unsafe"
)

// Read reads from a non-blocking descriptor.
func Read(fd int, p []byte) (int, error) { return transfer(syscall.SYS_READ, fd, p) }

// Write writes to a non-blocking descriptor.
func Write(fd int, p []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, p) }

func transfer(call uintptr, fd int, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// Wrap returns a TCP connection with a faster Read and Write, each for one
// goroutine at a time. It returns any other connection as it is.
func Wrap(c net.Conn) net.Conn {
	tcp, ok := c.(socket)
	if !ok {
		return c
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return c
	}
	return &conn{Conn: tcp, tcp: tcp, in: newDirection("read", Read, raw.Read), out: newDirection("write", Write, raw.Write)}
}

// socket is a *net.TCPConn, or a type that embeds one.
type socket interface {
	net.Conn
	syscall.Conn
	CloseWrite() error
}

type conn struct {
	net.Conn
	tcp     socket
	in, out *direction
}

// direction keeps a call's arguments and results, so that its callback is made only once.
type direction struct {
	name   string
	await  func(attempt func(fd uintptr) bool) error
	try    func(fd uintptr) bool
	buffer []byte
	moved  int
	err    error
}

func newDirection(name string, call func(int, []byte) (int, error), await func(func(uintptr) bool) error) *direction {
	d := &direction{name: name, await: await}
	d.try = func(fd uintptr) bool {
		d.moved, d.err = call(int(fd), d.buffer)
		return !errors.Is(d.err, syscall.EAGAIN)
	}
	return d
}

func (d *direction) move(p []byte) (int, error) {
	d.buffer = p
	if err := d.await(d.try); err != nil {
		return 0, err
	} else if d.err != nil {
		return 0, &net.OpError{Op: d.name, Net: "tcp", Err: d.err}
	}
	return d.moved, nil
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.in.move(p)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (c *conn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = c.out.move(p[written:])
		written += n
	}
	return written, err
}

func (c *conn) CloseWrite() error { return c.tcp.CloseWrite() }
