package load

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tandem-platform/tandem/internal/rawio"
)

// newSleeper returns a sleep that is precise to microseconds, where
// time.Sleep takes at least a millisecond. It waits in Go's own poller, so the
// thread stays free to run whatever the last message woke.
func newSleeper() (sleep func(time.Duration), done func()) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return time.Sleep, func() {}
	}
	timer, expirations := os.NewFile(uintptr(fd), "timer"), make([]byte, 8)
	raw, _ := timer.SyscallConn() // it fails only for a nil file
	expired := func(uintptr) bool {
		_, err := rawio.Read(fd, expirations)
		return err == nil
	}
	return func(d time.Duration) {
		when := unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(d, shortestSleep)))}
		if _, _, errno := unix.RawSyscall6(unix.SYS_TIMERFD_SETTIME, uintptr(fd), 0, uintptr(unsafe.Pointer(&when)), 0, 0, 0); errno == 0 {
			_ = raw.Read(expired)
		}
	}, func() { timer.Close() }
}

// shortestSleep keeps the generator from taking a whole core from what it measures.
// The wait that it adds counts as latency.
const shortestSleep = 100 * time.Microsecond
