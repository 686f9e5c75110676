package shipping

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
)

const (
	module  = "github.com/tandem-platform/tandem"
	root    = "../../.."
	release = "v0.1.0-test"
)

var installs = flag.Bool("installs", false, "build and try a release, both as an archive and by go install")

var must = testkit.Must

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		launchtest.Need(t, err)
	}
}

// run runs a program in a folder, and returns its standard output.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = dir, &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, output, &stderr)
	}
	return string(output)
}

// repository commits and tags a copy of the working tree. From then on, git and
// the go command reach no network. With -trimpath, builds in any folder share the cache.
func repository(t *testing.T) string {
	if !*installs {
		t.Skip("it compiles every dependency again, as a release does; use -installs")
	}
	need(t, "git")
	launchtest.Need(t, exec.CommandContext(t.Context(), "git", "-C", root, "rev-parse").Run())
	dir := t.TempDir()
	for name := range strings.SplitSeq(strings.TrimSuffix(run(t, root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00"), "\x00") {
		content, err := os.ReadFile(filepath.Join(root, name))
		if !errors.Is(err, fs.ErrNotExist) {
			path := filepath.Join(dir, name)
			must(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666)))
		}
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": filepath.Join(t.TempDir(), "gitconfig"), "GIT_CONFIG_NOSYSTEM": "1", "GIT_ALLOW_PROTOCOL": "file",
		"GOPROXY": "off", "GOSUMDB": "off", "GOFLAGS": "-trimpath -buildvcs=false -modcacherw", "CGO_ENABLED": "0",
	} {
		t.Setenv(name, value)
	}
	for _, line := range []string{"init", "add --all", "-c user.name=test -c user.email=test@example.com commit -m test", "tag " + release} {
		run(t, dir, "git", strings.Fields(line)...)
	}
	return dir
}

// tryPrograms does what a new user does, and returns the folder of their project.
func tryPrograms(t *testing.T, bin string) string {
	home := t.TempDir()
	for _, program := range programs {
		if got := run(t, home, filepath.Join(bin, program), "--version"); !strings.HasPrefix(got, program+" version "+release+", go") {
			t.Errorf("got the version %q", got)
		}
	}
	var demo struct{ Sent, Processed, Lost, Duplicated int }
	output := run(t, home, filepath.Join(bin, "geofence"), "demo", "--vehicles=100", "--rate=500", "--duration=1s", "--json")
	if err := json.Unmarshal([]byte(output), &demo); err != nil || demo.Sent == 0 || demo.Processed != demo.Sent || demo.Lost+demo.Duplicated != 0 {
		t.Errorf("the demo printed %s, error %v", output, err)
	}
	run(t, home, filepath.Join(bin, "tandem"), "new", "shop")
	return filepath.Join(home, "shop")
}

// tryProject moves a project first, as a colleague's clone would.
func tryProject(t *testing.T, project string) {
	moved := filepath.Join(t.TempDir(), "clone")
	must(t, os.Rename(project, moved))
	run(t, moved, "go", "generate")
	run(t, moved, "go", "test", "-vet=off", "./...")
	if got := run(t, moved, "go", "tool", "tandem", "--version"); !strings.HasPrefix(got, "tandem version "+release) {
		t.Errorf("the project's Tandem has the version %q", got)
	}
}

func TestAnArchiveWorksFarFromTheCheckout(t *testing.T) {
	need(t, "bash", "tar")
	checkout, platform := repository(t), runtime.GOOS+"/"+runtime.GOARCH
	name := fmt.Sprintf("tandem-%s-%s-%s", release, runtime.GOOS, runtime.GOARCH)
	build := func(dir string) (sums string) {
		run(t, dir, "bash", ".ci/release", release, platform)
		text, err := os.ReadFile(filepath.Join(dir, "dist", release, "SHA256SUMS"))
		must(t, err)
		return string(text)
	}
	sums, clone := build(checkout), t.TempDir()
	run(t, clone, "git", "clone", checkout, ".")
	if again := build(clone); again != sums {
		t.Errorf("one commit gave two archives:\n%s%s", sums, again)
	}
	archive := filepath.Join(checkout, "dist", release, name+".tar.gz")
	content, err := os.ReadFile(archive)
	if must(t, err); sums != fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(content), name) {
		t.Errorf("the checksums are not the archive's: %s", sums)
	}

	unpacked := t.TempDir()
	run(t, unpacked, "tar", "-xzf", archive)
	must(t, errors.Join(os.RemoveAll(checkout), os.RemoveAll(clone)))
	for _, pattern := range []string{
		"README.md", "docs/tutorial.md", "completions/tandem.bash", "completions/_tandem", "completions/geofence.fish", "completions/geofence.ps1",
		"third-party-licenses/go/LICENSE", "third-party-licenses/leaflet/LICENSE", "third-party-licenses/go.yaml.in/yaml/v3@*/NOTICE",
	} {
		if found, _ := filepath.Glob(filepath.Join(unpacked, name, pattern)); len(found) != 1 {
			t.Errorf("the archive has no %s", pattern)
		}
	}
	if _, err := os.Stat(filepath.Join(unpacked, name, "docs/systemd/geofence.service")); (err == nil) != (runtime.GOOS == "linux") {
		t.Errorf("the units are for Linux, and only for it; got error %v", err)
	}

	// People keep the programs, and throw the rest away.
	bin := t.TempDir()
	for _, program := range programs {
		must(t, os.Rename(filepath.Join(unpacked, name, program), filepath.Join(bin, program)))
	}
	must(t, os.RemoveAll(unpacked))
	tryProject(t, tryPrograms(t, bin))
}

func TestGoInstallWorksOnceTheRepositoryIsGone(t *testing.T) {
	run(t, root, "go", "list", "-deps", "./apps/...") // which fills the usual cache
	usualCache := strings.TrimSpace(run(t, root, "go", "env", "GOMODCACHE"))
	checkout, bin, cache := repository(t), t.TempDir(), t.TempDir()

	// A cache of its own keeps this made-up release out of the usual one, which serves it the rest.
	t.Setenv("GOMODCACHE", cache)
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(filepath.Join(usualCache, "cache", "download")))
	t.Setenv("GOPRIVATE", module)
	t.Setenv("GOBIN", bin)
	run(t, bin, "git", "config", "--global", "url.file://"+filepath.ToSlash(checkout)+".insteadOf", "https://"+module)
	run(t, bin, "go", "install", module+"/apps/tandem@"+release, module+"/apps/geofence@"+release, module+"/apps/tandemq@"+release, module+"/apps/quotes@"+release)

	must(t, errors.Join(os.RemoveAll(checkout), os.Remove(os.Getenv("GIT_CONFIG_GLOBAL")), os.RemoveAll(filepath.Join(cache, "cache", "vcs"))))
	t.Setenv("GOPRIVATE", "")
	t.Setenv("GOPROXY", "off")
	project := tryPrograms(t, bin)

	// The project needs not even the cache's copy, though another project would.
	must(t, os.RemoveAll(filepath.Join(cache, module+"@"+release)))
	tryProject(t, project)
	output, err := exec.CommandContext(t.Context(), filepath.Join(bin, "tandem"), "new", filepath.Join(bin, "another")).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "no longer in the module cache") {
		t.Errorf("got %s, error %v", output, err)
	}
}
