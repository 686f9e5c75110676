// Replica is one of three replicas of the geofencing job on Dragonboat. Each runs the job as its state
// machine. The first takes the lead, proposes the fixes that come on one socket, and answers as they are applied.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"time"

	"github.com/lni/dragonboat/v4"
	"github.com/lni/dragonboat/v4/config"
	"github.com/lni/dragonboat/v4/logger"
	"github.com/lni/dragonboat/v4/plugin/tan"
	"github.com/lni/dragonboat/v4/statemachine"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/perf/internal/peer"
)

const (
	shard    = 1
	leader   = 1
	inFlight = 2000 // proposals; the library refuses them once 2,048 are queued
)

var (
	id            = flag.Uint64("id", 0, "this replica's, from 1")
	dir           = flag.String("dir", "", "for its log")
	members       = flag.String("members", "", "the replicas' addresses, in order")
	listen        = flag.String("listen", "", "where the leader takes fixes")
	vehicles      = flag.Int("vehicles", 0, "of the plan")
	routes        = flag.Int("routes", 0, "of the plan")
	fixesPerEntry = flag.Int("fixes-per-entry", 1, "at most")
	showVersion   = flag.Bool("version", false, "print Dragonboat's version")
)

func main() {
	flag.Parse()
	if *showVersion {
		fmt.Printf("%d.%d.%d\n", dragonboat.DragonboatMajor, dragonboat.DragonboatMinor, dragonboat.DragonboatPatch)
		return
	}
	host, err := start()
	if err != nil {
		log.Fatal(err)
	}
	if *id != leader {
		select {}
	}
	log.Fatal(serve(host))
}

func start() (*dragonboat.NodeHost, error) {
	for _, name := range []string{"dragonboat", "raft", "rsm", "transport", "logdb", "config", "tan"} {
		logger.GetLogger(name).SetLevel(logger.ERROR)
	}
	addresses := map[uint64]string{}
	for i, address := range strings.Split(*members, ",") {
		addresses[uint64(i+1)] = address
	}
	// One shard needs one worker of each kind. Tan is the faster of the library's two logs.
	engine := config.EngineConfig{ExecShards: 1, CommitShards: 1, ApplyShards: 1, SnapshotShards: 1, CloseShards: 1}
	host, err := dragonboat.NewNodeHost(config.NodeHostConfig{
		NodeHostDir: *dir, RaftAddress: addresses[*id], RTTMillisecond: 20,
		Expert: config.ExpertConfig{LogDBFactory: tan.Factory, Engine: engine},
	})
	if err != nil {
		return nil, err
	}
	job := machine{peer.NewProcessor(workload.NewPlan(*vehicles, *routes))}
	newMachine := func(uint64, uint64) statemachine.IStateMachine { return job }
	return host, host.StartReplica(addresses, false, newMachine, config.Config{ShardID: shard, ReplicaID: *id, ElectionRTT: 50, HeartbeatRTT: 2})
}

// machine takes no snapshots, and is never asked to. That spares Dragonboat a cost that Tandem pays.
type machine struct{ processor *peer.Processor }

func (m machine) Update(entry statemachine.Entry) (statemachine.Result, error) {
	return statemachine.Result{Value: uint64(len(entry.Cmd) / peer.FixBytes), Data: m.processor.Process(nil, entry.Cmd)}, nil
}

func (machine) Lookup(any) (any, error) { return nil, errors.ErrUnsupported }
func (machine) Close() error            { return nil }

func (machine) SaveSnapshot(io.Writer, statemachine.ISnapshotFileCollection, <-chan struct{}) error {
	return errors.ErrUnsupported
}

func (machine) RecoverFromSnapshot(io.Reader, []statemachine.SnapshotFile, <-chan struct{}) error {
	return errors.ErrUnsupported
}

func serve(host *dragonboat.NodeHost) error {
	for {
		current, _, known, _ := host.GetLeaderID(shard) // it fails until the shard is ready
		if known && current == leader {
			break
		}
		if known {
			_ = host.RequestLeaderTransfer(shard, leader) // it is tried again
		}
		time.Sleep(100 * time.Millisecond)
	}
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	conn, err := listener.Accept()
	if err != nil {
		return err
	}
	proposals := make(chan *dragonboat.RequestState, inFlight)
	ended := make(chan error, 1)
	go func() { ended <- propose(host, conn, proposals) }()
	go func() { ended <- answer(conn, proposals) }()
	if err := <-ended; !errors.Is(err, io.EOF) {
		return err
	}
	select {} // the run is over, and will end this process
}

// propose makes an entry of the fixes that have come, and never waits to fill one.
func propose(host *dragonboat.NodeHost, conn net.Conn, proposals chan<- *dragonboat.RequestState) error {
	session := host.GetNoOPSession(shard)
	in := bufio.NewReaderSize(conn, 256<<10)
	for {
		if _, err := in.Peek(peer.FixBytes); err != nil {
			return err
		}
		size := min(in.Buffered()/peer.FixBytes, *fixesPerEntry) * peer.FixBytes
		fixes, _ := in.Peek(size) // they are buffered
		proposal, err := host.Propose(session, fixes, time.Minute)
		if err != nil {
			return err
		}
		_, _ = in.Discard(size) // Propose has copied them
		proposals <- proposal
	}
}

// answer acks all the proposals that have been applied, in one write.
func answer(conn net.Conn, proposals <-chan *dragonboat.RequestState) error {
	var alerts []byte
	for next := <-proposals; ; {
		fixes := 0
		alerts = alerts[:0]
		for ready := true; ready; ready = next != nil && len(next.AppliedC()) > 0 {
			outcome := <-next.AppliedC()
			if !outcome.Completed() {
				return fmt.Errorf("a proposal has failed: %+v", outcome)
			}
			alerts = append(alerts, outcome.GetResult().Data...)
			fixes += int(outcome.GetResult().Value)
			next.Release()
			next = nil
			if len(proposals) > 0 {
				next = <-proposals
			}
		}
		if _, err := conn.Write(peer.AppendAnswer(nil, alerts, fixes)); err != nil {
			return err
		}
		if next == nil {
			next = <-proposals
		}
	}
}
