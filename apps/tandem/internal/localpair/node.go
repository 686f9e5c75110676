package localpair

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/tandem-platform/tandem/apps/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	restartPause  = 2 * time.Second // long enough to watch the other node carry on alone
	statusTimeout = time.Second
)

// node is one of the pair, through all its restarts.
type node struct {
	name    string
	port    int
	command []string
	startAt time.Time // when it may next start
	life    *life     // nil while it is down
}

// life is one run of a node's program. It has a group to itself, since a group
// takes the death of any member for the failure of all.
type life struct {
	*launch.Process
	group  *launch.Group
	role   admin.Role // empty until it has answered
	paired bool       // it has been in sync with its peer
}

func (n *node) role() admin.Role {
	if n.life == nil {
		return ""
	}
	return n.life.role
}

func (n *node) start(ctx context.Context, log io.Writer) error {
	group, _ := launch.NewGroup(ctx, log)
	printed := func(line []byte) { fmt.Fprintf(log, "%s: %s\n", n.name, line) }
	process, err := group.Start(n.name, printed, n.command[0], n.command[1:]...)
	if err != nil {
		group.Close()
		return err
	}
	n.life = &life{Process: process, group: group}
	return nil
}

// poll asks for the node's role. One that does not answer keeps its last.
func (n *node) poll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	if status, err := (admin.Node{Address: address(n.port + adminOffset)}).Status(ctx); err == nil {
		n.life.role, n.life.paired = status.Role, n.life.paired || status.Paired
	}
}

// reap schedules the restart of a node that has exited, unless that would only fail again.
func (n *node) reap(report io.Writer) error {
	ended := n.life
	exit := ended.ExitState()
	ended.group.Close()
	n.life, n.startAt = nil, time.Now().Add(restartPause)
	switch {
	case exit.ExitCode() > 0 && !ended.paired:
		return fmt.Errorf("node %s cannot start (%v); its error is above", n.name, exit)
	case exit.Success() && ended.role == "":
		return fmt.Errorf("node %s ended without starting; does its main call app.Main?", n.name)
	}
	fmt.Fprintf(report, "Node %s has ended (%v), and starts again in %v.\n", n.name, exit, restartPause)
	return nil
}

func (n *node) stop() error {
	if n.life == nil {
		return nil
	}
	defer n.life.group.Close()
	if err := n.life.Stop(); n.life.role != "" {
		return err
	}
	return nil // it had not begun to listen for signals, or to hold data
}
