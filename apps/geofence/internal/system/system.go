// Package system runs the geofencing system on this host for one job, each role
// in processes of its own. It keeps no history, and any failure ends it.
//
//	admin ──> master pair ──definitions──┐
//	                                     v
//	fixes ──> gateway ─────────> processor pair ──alerts──> printer
package system

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/printer"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/apps/launch"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/client"
)

// Patience is how long the system may take to finish what it has been given.
const Patience = 2 * time.Minute

// Config says how to run the system.
type Config struct {
	Dir     string // for the nodes' folders; if empty, a temporary one
	Sync    bool
	Alone   bool // the processor has no backup
	Direct  bool // there is no gateway
	TLS     bool // on every connection; it needs Direct, and not Alone
	Log     io.Writer
	OnAlert func(report.Alert) error // called on one goroutine; an error ends the system
}

// System is a running system.
type System struct {
	Processor []*launch.Node // a pair, or one alone

	config    Config
	log       *slog.Logger
	security  security
	temporary bool
	group     *launch.Group
	cancel    context.CancelCauseFunc
	master    launch.Pair
	gateway   string
	remote    *remote.System
	alerts    atomic.Uint64 // the number of the last that OnAlert has had
}

// Start starts every process, and waits until both pairs are in sync. The
// context that it returns ends if any part fails.
func Start(ctx context.Context, config Config) (_ *System, _ context.Context, err error) {
	s := &System{config: config, log: logging.New(config.Log, slog.LevelWarn), temporary: config.Dir == ""}
	if s.temporary {
		if s.config.Dir, err = os.MkdirTemp("", "geofence-"); err != nil {
			return nil, nil, err
		}
	} else if _, err := os.Stat(filepath.Join(config.Dir, "processor-a")); err == nil {
		return nil, nil, fmt.Errorf("%s holds the data of an earlier run, to which these fixes would be stale; give another folder", config.Dir)
	}
	ctx, s.cancel = context.WithCancelCause(ctx)
	s.group, ctx = launch.NewGroup(ctx, config.Log)
	if err := s.start(ctx); err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	return s, ctx, nil
}

func (s *System) start(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if s.config.TLS {
		if s.security, err = newSecurity(filepath.Join(s.config.Dir, "certs")); err != nil {
			return err
		}
	}
	if s.master, err = s.startPair(ctx, program, "master"); err != nil {
		return err
	}
	processor, err := s.startProcessor(ctx, program)
	if err != nil {
		return err
	}
	if s.gateway, err = s.startGateway(program, processor); err != nil {
		return err
	}
	arguments := append([]string{"printer", "--packed", "--log-format=text", "--processor", processor}, s.security.clientFlags...)
	if _, err := s.group.Start("printer", s.receive, program, arguments...); err != nil {
		return err
	}
	s.remote, err = remote.Connect(ctx, remote.Addresses{Master: s.master.Addresses(), Processor: processor}, client.Options{Logger: s.log, Credentials: s.security.credentials})
	return err
}

// startGateway returns where to send fixes.
func (s *System) startGateway(program, processor string) (string, error) {
	if s.config.Direct {
		return processor, nil
	}
	addresses, err := s.group.Addresses(1)
	if err != nil {
		return "", err
	}
	_, err = s.group.Start("gateway", nil, program, "gateway", "--log-format=text", "--devices=", "--listen", addresses[0], "--processor", processor)
	return addresses[0], err
}

func (s *System) startProcessor(ctx context.Context, program string) (addresses string, err error) {
	const role = "processor"
	subscribe := "--subscribe=definitions=" + s.master.Addresses()
	if s.config.Alone {
		node, err := s.group.StartAlone(ctx, role, s.config.Dir, s.nodeCommand(program, role, subscribe)...)
		if err != nil {
			return "", err
		}
		s.Processor = []*launch.Node{node}
		return node.Address, nil
	}
	pair, err := s.startPair(ctx, program, role, subscribe)
	if s.Processor = pair[:]; err != nil {
		return "", err
	}
	return pair.Addresses(), nil
}

func (s *System) nodeCommand(program, role string, flags ...string) []string {
	return slices.Concat([]string{program, role, "--log-level=warn", fmt.Sprint("--sync=", s.config.Sync)}, s.security.nodeFlags[role], flags)
}

func (s *System) startPair(ctx context.Context, program, role string, flags ...string) (launch.Pair, error) {
	pair, err := s.group.NewPair(role, s.config.Dir, s.nodeCommand(program, role, flags...)...)
	if err != nil {
		return pair, err
	}
	for _, node := range pair {
		node.Admin.Credentials = s.security.credentials
	}
	return pair, pair.Start(ctx)
}

func (s *System) receive(line []byte) {
	alert, err := printer.Unpack(line)
	if last := s.alerts.Load(); err == nil && alert.Number != last+1 {
		err = fmt.Errorf("alert %d came after alert %d", alert.Number, last)
	} else if err == nil {
		err = s.config.OnAlert(alert)
	}
	if err != nil {
		s.cancel(err)
		return
	}
	s.alerts.Add(1)
}

// Define gives the master definitions that have been checked, and waits until the processor has them.
func (s *System) Define(ctx context.Context, definitions iter.Seq[fleet.AdminMessage]) error {
	return s.remote.Load(ctx, definitions)
}

// RollCall returns the processor's counts, once OnAlert has had every alert among them.
func (s *System) RollCall(ctx context.Context) (remote.Tally, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, errors.New("the processor did not answer a roll call"))
	defer cancel()
	tally, err := s.remote.Tally(ctx)
	if err != nil {
		return tally, err
	}
	return tally, launch.Await(ctx, "the last alerts", func(context.Context) error {
		if had := s.alerts.Load(); had < tally.Alerts {
			return fmt.Errorf("%d of %d have come", had, tally.Alerts)
		}
		return nil
	})
}

// AimAtPrimary finds the processor's primary, and returns a function that sends it SIGKILL.
func (s *System) AimAtPrimary(ctx context.Context) (kill func(), err error) {
	if s.config.Alone {
		return nil, errors.New("the processor has no backup to take over")
	}
	primary, _, err := launch.Pair(s.Processor).Roles(ctx)
	return func() {
		fmt.Fprintf(s.config.Log, "killing %s, the primary (pid %d)\n", primary.Name, primary.PID())
		primary.Kill()
	}, err
}

// Close ends every process. Folders that are kept are left whole.
func (s *System) Close() (err error) {
	s.group.Mute()
	if s.remote != nil {
		s.remote.Close()
	}
	for _, node := range slices.Backward(slices.Concat(s.Processor, s.master[:])) {
		if !s.temporary && node != nil && node.Process != nil {
			err = errors.Join(err, node.Stop())
		}
	}
	s.group.Close()
	s.cancel(nil)
	if s.temporary {
		err = os.RemoveAll(s.config.Dir)
	}
	return err
}
