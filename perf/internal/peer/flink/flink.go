// Package flink runs the job on Apache Flink, with exactly-once checkpoints.
// The job, in the folder job, takes fixes over one socket and answers over another.
package flink

import (
	"bufio"
	"context"
	"embed"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/apps/geofence/workload"
	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/tools"
)

//go:embed job
var sources embed.FS

// System is Flink.
type System struct {
	CheckpointInterval time.Duration
	HoldOutput         bool // until a checkpoint covers it

	java, classPath string
}

// Prepare compiles the job.
func (s *System) Prepare(ctx context.Context, dir string) (version string, err error) {
	jars, version, err := tools.Flink()
	if err != nil {
		return "", err
	}
	java, javac, err := tools.JDK(ctx)
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "job")
	s.java, s.classPath = java.Path, dir+string(os.PathListSeparator)+filepath.Join(jars, "*")
	files, err := filepath.Glob(filepath.Join(dir, "*.java"))
	if err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, javac.Path, append([]string{"-proc:none", "--release", "17", "-cp", s.classPath}, files...)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling the job: %w\n%s", err, output)
	}
	return version + " on Java " + java.Version, nil
}

// Deploy implements peer.Peer.
func (s *System) Deploy(ctx context.Context, b *peer.Bench) (d peer.Deployment, err error) {
	fixesAt, answersAt := b.Group.Address(), b.Group.Address()
	routes := filepath.Join(b.Dir, "routes")
	if err := writeRoutes(routes, b.Plan); err != nil {
		return d, err
	}
	// The two options keep a killed JVM from leaving files outside the run's folder.
	d.Primary, err = b.Group.Start("flink", nil, s.java, "-Djava.io.tmpdir="+b.Dir, "-XX:-UsePerfData", "-cp", s.classPath, "GeofenceJob",
		fixesAt, answersAt, routes, filepath.Join(b.Dir, "checkpoints"),
		strconv.FormatInt(s.CheckpointInterval.Milliseconds(), 10), strconv.FormatBool(s.HoldOutput))
	if err != nil {
		return d, err
	}
	output, err := peer.Dial(ctx, answersAt)
	if err != nil {
		return d, err
	}
	input, err := peer.Dial(ctx, fixesAt)
	if err != nil {
		return d, err
	}
	answers := bufio.NewReader(output)
	if err := define(input, answers, b); err != nil {
		return d, fmt.Errorf("defining the fleet: %w", err)
	}
	d.Window = s.window()
	d.Connections = b.Stream(input, answers)
	return d, nil
}

// window leaves room, if acks are held, for all the fixes between two checkpoints.
func (s *System) window() int {
	if s.HoldOutput {
		return 1 << 21
	}
	return 1 << 16
}

func writeRoutes(path string, plan *workload.Plan) error {
	var routes []byte
	for _, route := range plan.Routes() {
		routes = peer.AppendRoute(routes, route.Rule)
	}
	return os.WriteFile(path, routes, 0o600)
}

// define sends what comes before the fixes: a count, and that many vehicles.
func define(input net.Conn, answers *bufio.Reader, b *peer.Bench) error {
	vehicles := binary.BigEndian.AppendUint32(nil, uint32(b.Vehicles))
	for id, route := range b.Plan.Vehicles() {
		vehicles = peer.AppendVehicle(vehicles, id, route)
	}
	_, err := input.Write(vehicles)
	for unacked, count := b.Vehicles, 0; unacked > 0 && err == nil; unacked -= count {
		count, err = b.NextAck(answers)
	}
	return err
}
