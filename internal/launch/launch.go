// Package launch runs a group of processes on this host, and leaves none behind.
package launch

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
)

// Group is a set of processes, and the ports and folders that they use.
type Group struct {
	Dir     string          // where its processes run; by default, where this one does
	Prepare func(*exec.Cmd) // if set, it adjusts each process before that starts

	log     io.Writer
	ctx     context.Context
	cancel  context.CancelCauseFunc
	keepers sync.WaitGroup
	settled atomic.Bool

	mutex     sync.Mutex
	processes []*Process
	ports     []io.Closer
	noPort    error // why Address has failed, if it has
	folders   []string
	muted     bool
}

// NewGroup returns a group whose processes' stderr goes to log, each line after
// its process's name. The context ends if one exits without being told to.
func NewGroup(ctx context.Context, log io.Writer) (*Group, context.Context) {
	g := &Group{log: log}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g, g.ctx
}

// Run calls work with a new group and a temporary folder, and then closes the group.
func Run(ctx context.Context, log io.Writer, work func(ctx context.Context, group *Group, dir string) error) error {
	group, ctx := NewGroup(ctx, log)
	defer group.Close()
	dir, err := group.TempDir()
	if err != nil {
		return err
	}
	return work(ctx, group, dir)
}

// Self returns the path of this program, for starting it again in another role.
func Self() string {
	path, _ := os.Executable() // where the system does not tell, the name that it was run by serves
	return cmp.Or(path, os.Args[0])
}

// Start starts a process. If stdout is not nil, it is called with each line
// that the process prints.
func (g *Group) Start(name string, stdout func(line []byte), program string, args ...string) (*Process, error) {
	return g.start(name, stdout, false, program, args)
}

func (g *Group) start(name string, stdout func(line []byte), mayEnd bool, program string, args []string) (*Process, error) {
	if g.noPort != nil {
		return nil, fmt.Errorf("starting %s: %w", name, g.noPort)
	}
	command := exec.Command(program, args...)                    //nolint:noctx // Close ends it, in order
	command.Env = append(os.Environ(), "TANDEM_LOG_FORMAT=text") // a person reads the pipe
	command.Dir = g.Dir
	bindToParent(command)
	if g.Prepare != nil {
		g.Prepare(command)
	}
	var reading sync.WaitGroup
	if stdout != nil {
		pipe, err := command.StdoutPipe()
		if err != nil {
			return nil, err
		}
		reading.Go(func() { readLines(pipe, stdout) })
	}
	stderr, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	reading.Go(func() { readLines(stderr, func(line []byte) { g.print(name, line) }) })
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &Process{Name: name, command: command, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		reading.Wait()
		if _ = command.Wait(); !mayEnd && !p.ending.Load() {
			g.cancel(fmt.Errorf("%s ended unexpectedly: %v", name, command.ProcessState))
		}
	}()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.processes = append(slices.DeleteFunc(g.processes, (*Process).Exited), p)
	return p, nil
}

func readLines(from io.Reader, consume func([]byte)) {
	const maxLineBytes = 1 << 20
	lines := bufio.NewScanner(from)
	for lines.Buffer(make([]byte, 64<<10), maxLineBytes); lines.Scan(); {
		consume(lines.Bytes())
	}
	_, _ = io.Copy(io.Discard, from) // after a line too long, so that the process is not blocked
}

func (g *Group) print(name string, line []byte) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.muted {
		fmt.Fprintf(g.log, "%s: %s\n", name, line)
	}
}

// Mute stops the log, so that a planned end does not read like a failure.
func (g *Group) Mute() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.muted = true
}

// TempDir makes a folder that Close deletes.
func (g *Group) TempDir() (string, error) {
	folder, err := os.MkdirTemp("", "tandem-")
	if err == nil {
		g.folders = append(g.folders, folder)
	}
	return folder, err
}

// Close kills every process that is left, and waits for them.
func (g *Group) Close() {
	g.Mute()
	g.cancel(nil)
	g.keepers.Wait()
	for _, p := range g.processes {
		p.ending.Store(true)
		_ = p.Signal(os.Kill)
	}
	for _, p := range g.processes {
		<-p.exited
	}
	for _, port := range g.ports {
		port.Close()
	}
	for _, folder := range g.folders {
		os.RemoveAll(folder)
	}
}
