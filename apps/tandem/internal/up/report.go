package up

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"text/tabwriter"
)

// isPair reports whether the system is that of "tandem pair".
func (s *system) isPair() bool { return s.apps[0].Name == "" }

func (s *system) showLeader(a *app) {
	for _, n := range a.nodes {
		if n.pid == a.roles.primary {
			fmt.Fprintf(s.report, "Node %s is the primary.\n", n.Name)
		}
	}
}

func (s *system) showReady() {
	table := tabwriter.NewWriter(s.report, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nNODE\tROLE\tPID\tHTTP\tADMIN\tLISTEN")
	for _, a := range s.apps {
		for _, n := range a.nodes {
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\n", n.Name, n.role, n.pid, n.http, n.Admin.Address, n.Address)
		}
	}
	_ = table.Flush() // the nodes run on, whether or not anyone reads this
	if !s.isPair() {
		fmt.Fprint(s.report, "\nEvery app is ready. Ctrl-C stops them.\n")
		return
	}
	kill := "kill -9"
	if runtime.GOOS == "windows" {
		kill = "taskkill /F /PID"
	}
	fmt.Fprintf(s.report, "\nThe pair is in sync. Ctrl-C stops it. To kill the primary: %s %d\n", kill, s.apps[0].roles.primary)
}

func (s *system) showStopped() {
	if data := s.apps[0].Data; s.isPair() {
		fmt.Fprintf(s.report, "Both nodes have stopped. Their data is kept in %s.\n", data)
	} else {
		fmt.Fprintf(s.report, "Every node has stopped. Their data is kept in %s.\n", filepath.Dir(data))
	}
}

// pidFile names the primary to scripts. It is absent while there is none.
type pidFile struct {
	path string
	pid  int
}

func (f *pidFile) set(pid int) error {
	if pid == f.pid {
		return nil
	}
	if f.pid = pid; pid != 0 {
		return os.WriteFile(f.path, fmt.Appendln(nil, pid), 0o666)
	}
	if err := os.Remove(f.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
