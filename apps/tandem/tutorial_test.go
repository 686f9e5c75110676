package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)(?: file=(\\S+))?\n(.*?)^```$")

// TestTheTutorial follows the tutorial's code blocks. One with file= is saved,
// the commands in "sh" must succeed, and those in "console" must print what it shows.
func TestTheTutorial(t *testing.T) {
	_, noShell := exec.LookPath("sh")
	_, noCurl := exec.LookPath("curl")
	launchtest.Need(t, errors.Join(noShell, noCurl))
	text, err := os.ReadFile("../../docs/tutorial.md")
	must(t, err)
	t.Setenv("no_proxy", "127.0.0.1")

	r := reader{t: t, dir: "../..", port: freePairPort(t)}
	moves := []string{"~", t.TempDir()}
	for _, port := range (topology.App{Port: defaultPairPort}).Ports() {
		moves = append(moves, fmt.Sprint(":", port), fmt.Sprint(":", port-defaultPairPort+r.port))
	}
	for _, block := range codeBlock.FindAllStringSubmatch(strings.NewReplacer(moves...).Replace(string(text)), -1) {
		r.follow(block[1], block[2], block[3])
	}
	if r.awaitSync == nil {
		t.Fatal("the tutorial ran no pair")
	}
	must(t, r.awaitSync(2)) // which takes a kill, and a rejoin
}

// reader is someone at a terminal.
type reader struct {
	t         *testing.T
	dir       string
	port      int
	awaitSync func(times int) error // once the pair runs
}

func (r *reader) follow(language, file, body string) {
	switch {
	case file != "":
		must(r.t, os.WriteFile(filepath.Join(r.dir, file), []byte(body), 0o666))
	case language == "sh":
		for line := range strings.Lines(body) {
			r.run(strings.TrimSpace(line))
		}
	case language == "console":
		for _, exchange := range strings.Split("\n"+body, "\n$ ")[1:] {
			line, want, _ := strings.Cut(exchange, "\n")
			if got := r.run(line); strings.TrimSpace(got) != strings.TrimSpace(want) {
				r.t.Fatalf("%s\n got %s\nwant %s", line, got, want)
			}
		}
	case language != "text":
		r.t.Fatalf("nothing checks this block:\n%s", body)
	}
}

func (r *reader) run(line string) (output string) {
	if dir, isCd := strings.CutPrefix(line, "cd "); isCd {
		r.dir = dir
		return ""
	} else if line == "go tool tandem pair" {
		r.startPair()
		return ""
	}
	output, err := offline(r.t, r.dir, "sh", "-c", line)
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return output
}

func (r *reader) startPair() {
	printed := new(transcript)
	group, ctx := launch.NewGroup(r.t.Context(), r.t.Output())
	pair, err := group.Start("pair", func(line []byte) { fmt.Fprintf(printed, "%s\n", line) },
		"go", "-C", r.dir, "tool", "tandem", "pair", "--port", strconv.Itoa(r.port))
	must(r.t, err)
	r.t.Cleanup(func() {
		defer group.Close()
		if err := pair.Stop(); err != nil || !strings.Contains(printed.String(), "Both nodes have stopped") {
			r.t.Errorf("stopping the pair: error %v, after:\n%s", err, printed)
		}
	})
	r.awaitSync = func(times int) error { return printed.awaitSync(ctx, times) }
	must(r.t, r.awaitSync(1))
}
