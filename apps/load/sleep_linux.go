package load

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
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
	return func(d time.Duration) {
		if unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(d, shortestSleep)))}, nil) == nil {
			_, _ = timer.Read(expirations)
		}
	}, func() { timer.Close() }
}

// shortestSleep keeps the generator from taking a whole core from what it measures.
const shortestSleep = 50 * time.Microsecond
