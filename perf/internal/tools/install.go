package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// What Install installs.
const (
	redisVersion = "8.8.0"
	natsVersion  = "2.15.3" // later ones need Go 1.27
	flinkVersion = "2.2.0"
	jdkVersion   = "21"
)

// Peers are the names that Install takes.
var Peers = []string{"redis", "jetstream", "flink", "dragonboat"}

// Install installs a peer, unless it is there, and returns its version.
// The package managers' output goes to log.
func Install(ctx context.Context, peer string, log io.Writer) (version string, err error) {
	home, err := Home()
	if err != nil {
		return "", err
	}
	i := installer{home, log}
	switch peer {
	case "redis":
		return redis.ensure(ctx, func() error { return i.condaOrApt(ctx, redis.folder, "redis-server="+redisVersion, "redis-server") })
	case "jetstream":
		return nats.ensure(ctx, func() error {
			return i.run(ctx, []string{"GOBIN=" + filepath.Join(home, nats.folder, "bin")}, "go", "install", "github.com/nats-io/nats-server/v2@v"+natsVersion)
		})
	case "flink":
		return i.flink(ctx)
	case "dragonboat":
		return i.dragonboat(ctx)
	}
	return "", fmt.Errorf("there is no peer %q; there are %v", peer, Peers)
}

type installer struct {
	home string
	log  io.Writer
}

func (i installer) flink(ctx context.Context) (string, error) {
	_, err := javac.ensure(ctx, func() error { return i.condaOrApt(ctx, javac.folder, "openjdk="+jdkVersion, "default-jdk-headless") })
	if err != nil {
		return "", err
	}
	if _, version, err := Flink(); err == nil {
		return version, nil
	}
	// The package is made for PyFlink, but its jars are the whole of Flink, and need no Python.
	if err := i.conda(ctx, "flink", "--no-deps", "apache-flink-libraries="+flinkVersion); err != nil {
		return "", err
	}
	_, version, err := Flink()
	return version, err
}

// dragonboat builds the replicas' program even if it is there, because it has the working tree's geometry.
func (i installer) dragonboat(ctx context.Context) (string, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the repository: %w", err)
	}
	source := filepath.Join(strings.TrimSpace(string(root)), "perf", "internal", "peer", "dragonboat", "replica")
	if err := i.run(ctx, nil, "go", "build", "-C", source, "-o", filepath.Join(i.home, dragonboat.folder, "bin", dragonboat.name)); err != nil {
		return "", err
	}
	program, err := Dragonboat(ctx)
	return program.Version, err
}

func (t tool) ensure(ctx context.Context, install func() error) (version string, err error) {
	program, err := t.find(ctx)
	if err != nil {
		if err = install(); err == nil {
			program, err = t.find(ctx)
		}
	}
	return program.Version, err
}

// condaOrApt prefers conda-forge, whose builds are newer and need no root.
func (i installer) condaOrApt(ctx context.Context, folder, condaPackage, debianPackage string) error {
	if onPath("micromamba") {
		return i.conda(ctx, folder, condaPackage)
	}
	if !onPath("apt-get") || os.Getuid() != 0 {
		return errors.New("it takes micromamba, or else apt-get and root")
	}
	if err := i.run(ctx, nil, "apt-get", "update", "-qq"); err != nil {
		return err
	}
	return i.run(ctx, []string{"DEBIAN_FRONTEND=noninteractive"}, "apt-get", "install", "-y", "-qq", debianPackage)
}

func (i installer) conda(ctx context.Context, folder string, args ...string) error {
	create := []string{"create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix", filepath.Join(i.home, folder)}
	return i.run(ctx, nil, "micromamba", slices.Concat(create, args)...)
}

func (i installer) run(ctx context.Context, environment []string, program string, args ...string) error {
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), environment...), i.log, i.log
	fmt.Fprintln(i.log, command)
	if err := command.Run(); err != nil {
		return fmt.Errorf("running %s: %w", program, err)
	}
	return nil
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
