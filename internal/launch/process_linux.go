package launch

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// bindToParent makes a process die with this one, even by SIGKILL, and keeps
// a terminal's Ctrl-C from reaching it first.
func bindToParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

// Usage returns the most memory that the process has held, and the processor
// time that it has used. They are zero where the system does not tell.
func (p *Process) Usage() (peakBytes int64, cpu time.Duration) {
	const clockTick = 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	var user, system int64
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 12 {
		_, _ = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	}
	return memory(p.PID(), "VmHWM:"), time.Duration(user+system) * clockTick
}

// Resident returns the memory that a process holds now, or zero where the system does not tell.
func Resident(pid int) (bytes int64) { return memory(pid, "VmRSS:") }

func memory(pid int, label string) (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, kibibytes, _ := strings.Cut(string(status), label)
	_, _ = fmt.Sscan(kibibytes, &bytes)
	return bytes << 10
}
