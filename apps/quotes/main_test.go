package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

func TestMain(m *testing.M) { launchtest.Main(m, main) }

type rig struct {
	*testing.T
	ctx   context.Context
	group *launch.Group
	dir   string
}

func newRig(t *testing.T) rig {
	t.Parallel()
	r := rig{T: t, dir: t.TempDir()}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	r.group, r.ctx = launch.NewGroup(ctx, t.Output())
	t.Cleanup(r.group.Close)
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) try(args ...string) (string, error) {
	command := exec.CommandContext(r.ctx, os.Args[0], args...)
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%q: %w: %s", args, err, &stderr)
	}
	return string(output), err
}

func (r rig) quotes(args ...string) string {
	r.Helper()
	output, err := r.try(args...)
	r.must(err)
	return output
}

func (r rig) same(what, got, want string) {
	r.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if at = max(at-100, 0); got != want {
		r.Fatalf("%s, from byte %d:\n got %.300q\nwant %.300q", what, at, got[at:], want[at:])
	}
}

func (r rig) write(name, text string) string {
	path := filepath.Join(r.dir, name)
	r.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// minutes writes a file of made-up bars, newest first.
func (r rig) minutes(count int, symbols ...string) string {
	text := []byte("symbol,date,close\n")
	for i := count - 1; i >= 0; i-- {
		for s, symbol := range symbols {
			text = fmt.Appendf(text, "%s,%s,%d.%d\n", symbol, time.Date(2024, 1, 1, 0, i+1, 0, 0, time.UTC).Format(time.DateTime), 100+(i*i+s)%11, i/3%2)
		}
	}
	return r.write(symbols[0]+".csv", string(text))
}

func (r rig) startTandemq() (node *launch.Node, address string) {
	addresses, err := r.group.Addresses(1)
	r.must(err)
	node, err = r.group.StartAlone(r.ctx, "tandemq", r.dir, os.Args[0], "tandemq", "--log-level=error", "--http", addresses[0])
	r.must(err)
	return node, addresses[0]
}

func linesWith(text, part string) string {
	var found strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, part) {
			found.WriteString(line)
		}
	}
	return found.String()
}
