// Package tools installs and finds the peers' programs, outside the repository.
package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/tandem-platform/tandem/internal/launch"
)

// MissingError says that a peer cannot be run on this machine as it is.
type MissingError struct{ What string }

func (e *MissingError) Error() string {
	return e.What + ` is not installed; "go run ./perf install" installs it`
}

// Home returns the folder that holds what Install installs.
func Home() (string, error) {
	if dir := os.Getenv("PERF_PEERS"); dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w; PERF_PEERS can name a folder for the peers", err)
	}
	return filepath.Join(cache, "tandem", "peers"), nil
}

// Program is an installed program.
type Program struct {
	Path    string
	Version string
}

// tool says how to recognise a program that will do.
type tool struct {
	folder, name string // it is folder/bin/name in Home, or else on the PATH
	oldest       version
}

var (
	redis = tool{"redis", "redis-server", version{7, 0}} // for functions
	nats  = tool{"nats", "nats-server", version{2, 15}}  // an older one would not do JetStream justice
	java  = tool{"jdk", "java", version{17, 0}}
	javac = tool{"jdk", "javac", version{17, 0}}

	dragonboat = tool{"dragonboat", "dragonboat-replica.exe", version{4, 0}} // Windows needs the suffix
)

// Redis finds redis-server.
func Redis(ctx context.Context) (Program, error) { return redis.find(ctx) }

// NATS finds nats-server.
func NATS(ctx context.Context) (Program, error) { return nats.find(ctx) }

// Dragonboat finds the program of the replicas that use it.
func Dragonboat(ctx context.Context) (Program, error) { return dragonboat.find(ctx) }

// JDK finds a Java runtime and compiler.
func JDK(ctx context.Context) (runtime, compiler Program, err error) {
	if runtime, err = java.find(ctx); err == nil {
		compiler, err = javac.find(ctx)
	}
	return runtime, compiler, err
}

func (t tool) find(ctx context.Context) (Program, error) {
	candidates := []string{t.name}
	if home, err := Home(); err == nil {
		candidates = []string{filepath.Join(home, t.folder, "bin", t.name), t.name}
	}
	for _, path := range candidates {
		output, err := exec.CommandContext(ctx, path, "--version").Output()
		if text, found := versionIn(string(output)); err == nil && !found.before(t.oldest) {
			return Program{path, text}, nil
		}
	}
	if ctx.Err() != nil {
		return Program{}, context.Cause(ctx)
	}
	return Program{}, &MissingError{fmt.Sprintf("%s %d.%d or later", t.name, t.oldest.major, t.oldest.minor)}
}

// Flink finds the folder of Flink's jars.
func Flink() (dir, version string, err error) {
	home, err := Home()
	if err != nil {
		return "", "", err
	}
	dir = filepath.Join(home, "flink", "pyflink", "lib")
	if _, err := os.Stat(filepath.Join(dir, "flink-dist-"+flinkVersion+".jar")); err != nil {
		return "", "", &MissingError{"Flink " + flinkVersion}
	}
	return dir, flinkVersion, nil
}

type version struct{ major, minor int }

var versionPattern = regexp.MustCompile(`\d+(\.\d+)*`)

func versionIn(output string) (text string, v version) {
	text = versionPattern.FindString(output)
	_, _ = fmt.Sscanf(text, "%d.%d", &v.major, &v.minor) // what is absent stays zero
	return text, v
}

func (v version) before(other version) bool {
	return v.major < other.major || v.major == other.major && v.minor < other.minor
}

// BuildApp builds one of Tandem's apps from the working tree, in a folder, and returns the program's path.
func BuildApp(ctx context.Context, name, dir string) (string, error) {
	program := filepath.Join(dir, name+".exe") // Windows needs the suffix
	return program, launch.Build(ctx, "github.com/tandem-platform/tandem/apps/"+name, program)
}
