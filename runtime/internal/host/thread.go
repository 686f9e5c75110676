package host

import (
	"os"
	"runtime"
	"sync"
)

// A node is busy once this many steps running have left work waiting.
const busySteps = 4

// thread keeps a busy node on one thread. Go would move it to another every 10 ms, and the system, which
// then sees no thread that needs a core to itself, wakes other work on the node's core while another is idle.
//
// A node that waits is let go, because waking a locked thread costs more.
type thread struct{ busyFor int }

func (t *thread) keep(busy bool) {
	switch {
	case busy:
		t.busyFor++
		if t.busyFor == busySteps {
			runtime.LockOSThread()
		}
	case t.busyFor >= busySteps:
		runtime.UnlockOSThread()
		fallthrough
	default:
		t.busyFor = 0
	}
}

// tuneScheduling is for a process that is the node's own.
//
// Go counts a node that waits for a message, and a worker in a short system call, as using a core each.
// On a small machine that leaves none for the worker whose write the next ack needs, so one is added.
var tuneScheduling = sync.OnceFunc(func() {
	const fewCores = 4
	if cores := runtime.GOMAXPROCS(0); cores > 1 && cores < fewCores && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(cores + 1)
	}
	shortenSlices()
})
