package host

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tandem-platform/tandem/internal/rawio"
	"github.com/tandem-platform/tandem/runtime/internal/link"
)

const vanishedMillis = 20_000

// epoller reads and writes sockets on the node's own goroutine. With a
// goroutine for each connection, every hand-over would cost a wake-up.
type epoller struct {
	epoll   int
	mayHold bool // there are other threads for the workers
	idle    bool // the last wait was long
	sockets map[int32]*socket
	events  [128]unix.EpollEvent

	asleep, woken atomic.Bool
	mutex         sync.Mutex // keeps wake from using a closed descriptor
	eventfd       int

	parking atomic.Pointer[parking] // nil until the thread is shared
	parked  atomic.Pointer[parking] // what the last wait found there
}

// parking is the epoll set as a file, for which Go's own poller can wait.
type parking struct {
	file *os.File
	raw  syscall.RawConn
}

func newNativePoller() (poller, error) {
	p := &epoller{sockets: map[int32]*socket{}, mayHold: runtime.GOMAXPROCS(0) > 1}
	var err error
	if p.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	if p.eventfd, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err == nil {
		err = p.watch(p.eventfd, unix.EPOLLIN)
	}
	if err != nil {
		return nil, errors.Join(os.NewSyscallError("eventfd", err), p.close())
	}
	return p, nil
}

// watch is edge-triggered: a socket that is not being read wakes nobody, and
// the eventfd never needs resetting.
func (p *epoller) watch(fd int, events uint32) error {
	return unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: events | unix.EPOLLET, Fd: int32(fd)})
}

// adopt keeps a duplicate of the descriptor, which Go's own poller does not watch.
func (p *epoller) adopt(conn net.Conn) (polledConn, error) {
	defer conn.Close()
	source, ok := conn.(syscall.Conn)
	if !ok {
		return nil, fmt.Errorf("a %T has no descriptor", conn)
	}
	raw, err := source.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &socket{poller: p, remote: conn.RemoteAddr().String(), readable: true, writable: true}
	if controlErr := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); controlErr != nil || err != nil {
		return nil, errors.Join(controlErr, err)
	}
	// Keep-alives are not sent while data is unacked, so a host that vanishes would hold its place for many minutes.
	_ = unix.SetsockoptInt(s.fd, unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, vanishedMillis)
	if err := p.watch(s.fd, unix.EPOLLIN|unix.EPOLLOUT|unix.EPOLLRDHUP); err != nil {
		return nil, errors.Join(err, unix.Close(s.fd))
	}
	p.sockets[int32(s.fd)] = s
	return s, nil
}

func (p *epoller) wait(timeout time.Duration) {
	parking := p.parking.Load()
	p.parked.Store(parking)
	if parking != nil && timeout > 0 {
		_ = parking.file.SetReadDeadline(time.Now().Add(timeout)) // share has seen that it can
	}
	if p.asleep.Store(timeout > 0); p.woken.Load() {
		timeout = 0
	}
	var n int
	if parking != nil && timeout > 0 {
		n = p.park(parking)
	} else {
		n = p.poll(int((timeout + time.Millisecond - 1) / time.Millisecond))
	}
	p.asleep.Store(false)
	p.woken.Store(false)
	for _, event := range p.events[:max(n, 0)] {
		if s := p.sockets[event.Fd]; s != nil {
			s.ended = s.ended || event.Events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0
			s.readable = s.readable || event.Events&unix.EPOLLIN != 0
			s.writable = s.writable || event.Events&unix.EPOLLOUT != 0
		}
	}
}

// poll waits the first millisecond without telling Go's scheduler. Under load
// the wait is short, and giving up the thread's place would cost several
// context switches. An idle node does not, because the scheduler's monitor polls
// for as long as the place is held. Only a signal can fail it, and then the
// result is negative.
func (p *epoller) poll(millis int) int {
	const longWait = 3 * time.Millisecond
	held := 0
	if p.mayHold && !p.idle {
		held = min(millis, 1)
	}
	n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.epoll), uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), uintptr(held), 0, 0)
	if n != 0 || millis == held {
		return int(n)
	}
	start := time.Now()
	count, _ := unix.EpollWait(p.epoll, p.events[:], millis-held)
	p.idle = time.Since(start) > longWait
	return count
}

// share makes a wait give the thread to the goroutines that the node has just answered. If that fails, it waits as before.
func (p *epoller) share() {
	fd, err := unix.FcntlInt(uintptr(p.epoll), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return
	}
	err = unix.SetNonblock(fd, true)
	file := os.NewFile(uintptr(fd), "epoll")
	raw, rawErr := file.SyscallConn()
	if errors.Join(err, rawErr, file.SetReadDeadline(time.Time{})) != nil {
		file.Close()
		return
	}
	p.parking.Store(&parking{file, raw})
}

// park waits until there is an event, or the file's deadline.
func (p *epoller) park(at *parking) (events int) {
	looked := false
	_ = at.raw.Read(func(uintptr) bool { // its only error is the deadline
		looked, events = true, p.poll(0)
		return events != 0
	})
	if !looked {
		return p.poll(0)
	}
	return events
}

func (p *epoller) wake() {
	if p.woken.Swap(true) || !p.asleep.Load() {
		return
	}
	if parking := p.parked.Load(); parking != nil {
		_ = parking.file.SetReadDeadline(time.Unix(1, 0)) // if it is closed, nothing waits
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	one := [8]byte{1}
	_, _ = unix.Write(p.eventfd, one[:])
}

func (p *epoller) close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	err := errors.Join(unix.Close(p.eventfd), unix.Close(p.epoll))
	if parking := p.parking.Load(); parking != nil {
		err = errors.Join(err, parking.file.Close())
	}
	p.eventfd = -1
	return err
}

// socket makes a system call only when epoll has said that it can succeed.
type socket struct {
	poller                    *epoller
	fd                        int
	remote                    string
	readable, writable, ended bool
}

func (s *socket) mayRead() bool { return s.readable || s.ended }

func (s *socket) Read(p []byte) (int, error) {
	if !s.mayRead() {
		return 0, nil
	}
	n, err := rawio.Read(s.fd, p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return settle(&s.readable, n, len(p), err)
}

func (s *socket) Write(p []byte) (int, error) {
	if !s.writable && !s.ended {
		return 0, nil
	}
	n, err := rawio.Write(s.fd, p)
	return settle(&s.writable, n, len(p), err)
}

// settle takes a short transfer to mean that the next would block.
func settle(ready *bool, n, wanted int, err error) (int, error) {
	if err != nil && !errors.Is(err, unix.EAGAIN) {
		return 0, &link.ConnError{Err: err}
	}
	*ready = n == wanted
	return max(n, 0), nil
}

func (s *socket) Remote() string { return s.remote }

func (s *socket) Close() error {
	delete(s.poller.sockets, int32(s.fd))
	// A child process may share the descriptor for a moment, and keep it in the set.
	_ = unix.EpollCtl(s.poller.epoll, unix.EPOLL_CTL_DEL, s.fd, nil)
	return unix.Close(s.fd)
}
