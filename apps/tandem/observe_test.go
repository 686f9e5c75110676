package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

func TestStatusAndTopRefuseMistakes(t *testing.T) {
	for args, want := range map[string]string{
		"status": "give the --admin addresses", "top 7411": `"7411" is not HOST:PORT`,
		"top :1 --interval 0s": "at least 100ms", "top :1 --count -1": "negative",
	} {
		if _, err := tandem(t.Context(), strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v", args, err)
		}
	}
}

func TestWatchingAPairThroughAKill(t *testing.T) {
	node, dir := launchtest.Build(t, "../../examples/counter/node"), t.TempDir()
	group, ctx := launchtest.NewGroup(t)
	pair, err := group.NewPair("counter", dir, node)
	must(t, err)
	must(t, pair.Start(ctx))
	a, b := pair[0].Admin.Address, pair[1].Admin.Address
	awaitOutput := func(pattern string, run func() (string, error)) {
		t.Helper()
		must(t, launch.Await(ctx, pattern, func(context.Context) error {
			if output, err := run(); !regexp.MustCompile(pattern).MatchString(fmt.Sprint(output, "error: ", err)) {
				return fmt.Errorf("got %s, error: %w", output, err)
			}
			return nil
		}))
	}
	command := func(args ...string) func() (string, error) {
		return func() (string, error) { return tandem(ctx, args...) }
	}
	awaitOutput(`(?s)role +primary +backup\n.*error: <nil>`, command("status", a+","+b, "--json=false"))
	awaitOutput(`(?s)"address": "`+a+`",\s+"role": "primary".*"role": "backup"`, command("status", a, b))

	pair[0].Kill()
	awaitOutput(`(?s)role +down +primary, alone\n.*error: `+a, command("status", a, b, "--json=false"))
	awaitOutput(`^time=\S+ node=`+a+` role=down error=.*\n.* role=primary paired=false .* messages_per_s=0.0 .*\nerror: <nil>$`,
		command("top", a, b, "--count", "1", "--interval", "100ms"))

	_, missing := exec.LookPath("tmux")
	launchtest.Need(t, missing)
	program, socket := launchtest.Build(t, "."), filepath.Join(t.TempDir(), "s")
	tmux := func(args ...string) (string, error) {
		output, err := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-f", "/dev/null", "-S", socket}, args...)...).CombinedOutput()
		return string(output), err
	}
	tell := func(args ...string) {
		t.Helper()
		if output, err := tmux(args...); err != nil {
			t.Fatal(output, err)
		}
	}
	screen := func() (string, error) { return tmux("capture-pane", "-p") }
	script := `before=$(stty -g); "$0" top --interval 100ms "$1" "$2" && [ $(stty -g) = $before ] && echo restored; "$0" status "$1"; read end`
	tell("new-session", "-d", "-x", "100", "-y", "30", "sh", "-c", script, program, a, b)
	defer tell("kill-server")
	awaitOutput(a+` +down\n`+b+` +primary, alone`, screen)
	must(t, pair[0].Start())
	awaitOutput(`(?s)`+a+` +backup .*→ backup`, screen)
	tell("resize-window", "-x", "60", "-y", "3")
	awaitOutput(`^tandem top .*\n\nNODE .*\nerror`, screen)
	tell("resize-window", "-x", "100", "-y", "30", ";", "send-keys", "q")
	awaitOutput(`^\s*restored\n +`+a+`\nrole +backup`, screen)
}
