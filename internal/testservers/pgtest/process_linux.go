package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/tandem-platform/tandem/internal/launch"
)

// confine makes a program end with this one. PostgreSQL refuses to run as root,
// so root runs it as nobody, and gives that its folder.
func confine(command *exec.Cmd) {
	const nobody = 65534
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		command.Err = os.Chown(command.Dir, nobody, nobody) // which starting the command returns
	}
}

// killChildren first stops their parent, so that it neither reaps one nor starts another.
func killChildren(parent *launch.Process) {
	if parent.Signal(syscall.SIGSTOP) != nil {
		return
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", parent.PID()))
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL) // any that is missed ends when it finds its parent gone
		}
	}
}
