package host

import (
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// shortenSlices asks for short turns on the processor for the process's threads, and those that they start.
// A thread that is woken then need not wait over a millisecond for a snapshot's worker, or any other, to
// use up its turn. Their share is as before. It needs no privilege, and before Linux 6.12 it does nothing.
func shortenSlices() {
	const slice = 100 * time.Microsecond
	threads, _ := os.ReadDir("/proc/self/task") // it is only advice
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		attributes, err := unix.SchedGetAttr(id, 0)
		if err == nil && attributes.Policy == unix.SCHED_NORMAL {
			attributes.Runtime = uint64(slice)
			_ = unix.SchedSetAttr(id, attributes, 0)
		}
	}
}
