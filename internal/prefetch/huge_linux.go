package prefetch

import (
	"bytes"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// collapsing keeps slow calls from taking a thread each.
var collapsing sync.Mutex

// hugePagesAllowed is false if an administrator has turned them off, which some kernels' MADV_COLLAPSE disregards.
var hugePagesAllowed = sync.OnceValue(func() bool {
	setting, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && !bytes.Contains(setting, []byte("[never]"))
})

// collapse moves a region into one huge page. It changes no content, and before Linux 6.1 it does nothing.
func collapse(region uintptr) {
	collapsing.Lock()
	defer collapsing.Unlock()
	if hugePagesAllowed() {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, region, hugePageBytes, unix.MADV_COLLAPSE) // it is only advice
	}
}
