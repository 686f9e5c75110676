package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/apps/tandem/internal/topology"
	"github.com/tandem-platform/tandem/apps/tandem/internal/up"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

const everyAppIsReady = "Every app is ready"

func killPrimaryIn(t *testing.T, data string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(data, "primary.pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	primary, err := os.FindProcess(pid)
	must(t, err)
	must(t, primary.Kill())
}

// httpAddresses returns what the last table says of an app.
func (s *transcript) httpAddresses(app string) string {
	text := s.String()
	var addresses []string
	for _, row := range regexp.MustCompile(`(?m)^`+app+`-[ab] +\w+ +\d+ +(\S+)`).FindAllStringSubmatch(text[strings.LastIndex(text, "\nNODE"):], -1) {
		addresses = append(addresses, row[1])
	}
	return strings.Join(addresses, ",")
}

func TestTheFraudExampleThroughKills(t *testing.T) {
	data := t.TempDir()
	apps, err := topology.Load("../../examples/fraud/up.yaml", data)
	must(t, err)
	for i := range apps.Apps {
		apps.Apps[i].Port = 0 // the example's own may be in use
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	printed, ended := new(transcript), make(chan error, 1)
	go func() {
		err := up.Run(ctx, apps, printed, printed)
		cancel(err)
		ended <- err
	}()
	defer func() {
		cancel(nil)
		if err := <-ended; err != nil || !strings.Contains(printed.String(), "Every node has stopped") {
			t.Errorf("stopping: error %v, after:\n%s", err, printed)
		}
	}()

	// A card may spend 1,000 a minute, so the third is declined only if the screener remembers the others.
	for i, step := range []struct{ kill, want string }{{"", "approved"}, {"screener", "approved"}, {"issuer", "declined"}} {
		if step.kill != "" {
			killPrimaryIn(t, filepath.Join(data, step.kill))
		}
		must(t, printed.await(ctx, everyAppIsReady, i+1))
		issuer := printed.httpAddresses("issuer")
		_, err := tandem(ctx, "send", issuer, "requests", "Authorise", fmt.Sprintf(`{"payment":"p%d","card":"c","amount":"400"}`, i))
		must(t, err)
		var status string
		must(t, launch.Await(ctx, "a verdict", func(ctx context.Context) (err error) {
			if status, err = tandem(ctx, "send", issuer, "requests", "GetStatus", fmt.Sprintf(`{"payment":"p%d"}`, i)); err == nil && !strings.Contains(status, "approved") && !strings.Contains(status, "declined") {
				err = fmt.Errorf("the status is %s", status)
			}
			return err
		}))
		if !strings.Contains(status, step.want) || strings.Contains(status, "in time") {
			t.Fatalf("payment %d: got %s, want %s", i, status, step.want)
		}
	}
}

// upFile saves a topology beside a counter's program, which it can run as ./program.exe.
func upFile(t *testing.T, program, text string) string {
	path := filepath.Join(filepath.Dir(program), "up.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestACommandRunsAloneAndKeepsItsData(t *testing.T) {
	program := launchtest.Build(t, counterNode)
	file := upFile(t, program, "apps:\n  one: {command: ./program.exe, alone: true, settings: {log-level: info}}")
	for want := 1; want <= 2; want++ {
		ctx, printed, stop := runUntilStopped(t, "up", file)
		must(t, printed.await(ctx, everyAppIsReady, 1))
		got, err := tandem(ctx, "send", printed.httpAddresses("one"), "adds", "Add", `{"name":"n","amount":1}`)
		if err != nil || !strings.Contains(got, fmt.Sprintf(`"value":%d}`, want)) {
			t.Fatalf("got %s, error %v; want %d", got, err, want)
		}
		killPrimaryIn(t, filepath.Join(filepath.Dir(file), "data", "one"))
		must(t, printed.await(ctx, everyAppIsReady, 2))
		must(t, stop())
		if text := printed.String(); !regexp.MustCompile(`(?m)^one-a: .*stopped`).MatchString(text) || strings.Contains(text, "one-b") {
			t.Errorf("want the log of one node, to its clean stop; got:\n%s", text)
		}
	}
}

func TestUpNamesTheLineOfWhatCannotStart(t *testing.T) {
	program := launchtest.Build(t, counterNode)
	for second, want := range map[string]string{
		"command: ./program.exe\n    settings: {timeuot: 1s}":  `up.yaml:5: unknown setting "timeuot"; did you mean "timeout"?`,
		"command: ./program.exe\n    settings: {timeout: 1ms}": "up.yaml:3: two-a cannot start",
		"command: ./program.exe\n    subscribe: {nosuch: one}": "up.yaml:3: two-a cannot start",
		"command: ./missing": "up.yaml:3: the command must start with a program",
		"package: ./missing": `up.yaml:3: cannot build "./missing"`,
	} {
		ctx, printed, stop := runUntilStopped(t, "up", upFile(t, program, "apps:\n  one: {command: ./program.exe}\n  two:\n    "+second))
		started := printed.await(ctx, everyAppIsReady, 1) == nil
		if err := stop(); started || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q, after:\n%s", second, err, want, printed)
		}
	}
}
