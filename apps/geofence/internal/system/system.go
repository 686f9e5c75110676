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
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport/client"
)

// finishTimeout is how long the system may take to finish what it has been given.
const finishTimeout = 2 * time.Minute

// Topology says how the processor is split and reached. Its zero value is one pair, over TCP.
type Topology struct {
	Shards  int
	Reshard int    // how many there are to be after System.Reshard; zero if it is not used
	Fabric  string // tcp, nats, or a broker's URL
}

// IsDirect reports whether there is no broker.
func (t Topology) IsDirect() bool { return t.Fabric == "" || t.Fabric == "tcp" }

// Config says how to run the system.
type Config struct {
	Topology
	Dir     string // for the nodes' folders; if empty, a temporary one
	Sync    bool
	Alone   bool // the processor has no backup
	Direct  bool // there is no gateway
	Tracks  bool // there is a recorder; it needs a processor that is a pair, and no TLS
	TLS     bool // on every connection; it needs Direct, and not Alone
	Log     io.Writer
	OnAlert func(report.Alert) error // called on one goroutine; an error ends the system
}

// System is a running system.
type System struct {
	Processor []*launch.Node // the pair of each shard, or one alone

	config    Config
	log       *slog.Logger
	security  security
	temporary bool
	group     *launch.Group
	cancel    context.CancelCauseFunc
	master    launch.Pair
	recorder  launch.Pair // if there are tracks
	shards    launch.Shards
	topics    topics
	published uint64 // how many fixes the broker has acked
	numbering numbering
	gateway   string
	remote    *remote.System
	alerts    atomic.Uint64 // how many OnAlert has had
}

// Start starts every process, and waits until both pairs are in sync. The
// context that it returns ends if any part fails.
func Start(ctx context.Context, config Config) (*System, context.Context, error) {
	s := &System{config: config, log: logging.New(config.Log, slog.LevelWarn), temporary: config.Dir == ""}
	if _, err := os.Stat(filepath.Join(config.Dir, "processor-a")); err == nil && !s.temporary {
		return nil, nil, fmt.Errorf("%s holds the data of an earlier run, to which these fixes would be stale; give another folder", config.Dir)
	}
	ctx, s.cancel = context.WithCancelCause(ctx)
	s.group, ctx = launch.NewGroup(ctx, config.Log)
	if err := s.start(ctx); err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	return s, ctx, nil
}

func (s *System) start(ctx context.Context) (err error) {
	if s.temporary {
		if s.config.Dir, err = s.group.TempDir(); err != nil {
			return err
		}
	}
	if s.config.TLS {
		if s.security, err = newSecurity(filepath.Join(s.config.Dir, "certs")); err != nil {
			return err
		}
	}
	if s.master, err = s.group.NewPair("master", s.config.Dir, s.nodeCommand("master")...); err != nil {
		return err
	}
	s.secured(s.master)
	if err := s.openFabric(ctx); err != nil {
		return err
	} else if err := s.master.Start(ctx); err != nil {
		return err
	}
	at := remote.Addresses{Master: s.master.Addresses()}
	if s.config.Tracks {
		if s.recorder, err = s.group.NewPair("recorder", s.config.Dir, s.nodeCommand("recorder")...); err != nil {
			return err
		}
		at.Recorder = s.recorder.Addresses()
	}
	processor, err := s.startProcessor(ctx, at.Recorder)
	if err != nil {
		return err
	}
	at.Processor = processor
	if s.config.Tracks {
		if err := s.startRecorder(ctx, processor); err != nil {
			return err
		}
	}
	if err := s.awaitReaders(ctx); err != nil {
		return fmt.Errorf("--fabric: %w", err)
	} else if s.gateway, err = s.startGateway(processor); err != nil {
		return err
	}
	arguments := append([]string{"printer", "--packed", "--log-format=text", "--processor", processor, "--from", s.topics.alerts}, s.security.clientFlags...)
	if _, err := s.group.Start("printer", s.receive, launch.Self(), arguments...); err != nil {
		return err
	}
	s.remote, err = remote.Connect(ctx, at, client.Options{Logger: s.log, Credentials: s.security.credentials})
	return err
}

// startGateway returns where to send fixes.
func (s *System) startGateway(processor string) (string, error) {
	if s.config.Direct || s.topics.fixes != "" {
		return processor, nil
	}
	address := s.group.Address()
	_, err := s.group.Start("gateway", nil, launch.Self(), "gateway", "--log-format=text", "--devices=", "--listen", address, "--processor", processor)
	return address, err
}

func (s *System) startRecorder(ctx context.Context, processor string) error {
	for _, node := range s.recorder {
		err := node.Start("--subscribe=tracks=" + processor)
		if err != nil {
			return err
		}
	}
	_, _, err := s.recorder.Roles(ctx)
	return err
}

func (s *System) startProcessor(ctx context.Context, recorder string) (addresses string, err error) {
	const role = "processor"
	command := s.nodeCommand(role, append(s.topics.processorFlags(), "--subscribe=definitions="+s.master.Addresses())...)
	if recorder != "" {
		command = append(command, "--subscribe=reviews="+recorder)
	}
	if s.config.Alone {
		node, err := s.group.StartAlone(ctx, role, s.config.Dir, command...)
		if err != nil {
			return "", err
		}
		s.Processor, s.numbering = []*launch.Node{node}, numbering{0: 1}
		return node.Address, nil
	}
	count := max(s.config.Shards, 1)
	if s.shards, err = s.group.NewShards(role, s.config.Dir, count, max(s.config.Reshard-count, 0), command...); err != nil {
		return "", err
	}
	for _, pair := range s.shards {
		s.Processor = append(s.Processor, s.secured(pair)...)
	}
	s.numbering = numbering{0: len(s.shards)}
	return s.shards[:count].Addresses(), s.shards.Start(ctx)
}

func (s *System) nodeCommand(role string, flags ...string) []string {
	return slices.Concat([]string{launch.Self(), role, "--log-level=warn", fmt.Sprint("--sync=", s.config.Sync)}, s.security.nodeFlags[role], flags)
}

func (s *System) secured(pair launch.Pair) []*launch.Node {
	for _, node := range pair {
		node.Admin.Credentials = s.security.credentials
	}
	return pair[:]
}

// Reshard brings in the spare shards.
func (s *System) Reshard(ctx context.Context) error {
	result, err := reshard.Run(ctx, s.shards.Addresses(), reshard.Options{Client: client.Options{Logger: s.log, Credentials: s.security.credentials}})
	if err == nil {
		fmt.Fprintf(s.config.Log, "resharded from %d to %d: copied %d kB in a pause of %v\n", result.From, result.To, result.Bytes/1000, result.Took.Round(time.Millisecond))
	}
	return err
}

// Define gives the master definitions that have been checked, and waits until the processor has them.
func (s *System) Define(ctx context.Context, definitions iter.Seq[fleet.AdminMessage]) error {
	return s.remote.Load(ctx, definitions)
}

// AimAtPrimary finds the primary of the processor's last shard, and returns a function that sends it SIGKILL.
func (s *System) AimAtPrimary(ctx context.Context) (kill func(), err error) {
	if s.config.Alone {
		return nil, errors.New("the processor has no backup to take over")
	}
	primary, _, err := s.shards[max(s.config.Shards, 1)-1].Roles(ctx)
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
	for _, node := range slices.Backward(slices.Concat(s.recorder[:], s.Processor, s.master[:])) {
		if !s.temporary && node != nil && node.Process != nil {
			err = errors.Join(err, node.Stop())
		}
	}
	s.topics.close()
	s.group.Close()
	s.cancel(nil)
	return err
}
