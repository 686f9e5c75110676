package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
)

var (
	filesRow       = regexp.MustCompile("(?m)^\\| (\\w) \\| `(.*)` \\|$")
	adminAddresses = map[string]string{"a": "10.0.0.1:7410", "b": "10.0.0.2:7410"}
)

// guide is the section "Three hosts" of the operations guide.
type guide struct {
	prepare, check, settings string
	servers                  map[string]string   // each host's command
	files                    map[string][]string // and what is copied to it
}

func readGuide(t *testing.T) guide {
	text, err := os.ReadFile("../../docs/operations.md")
	must(t, err)
	_, section, _ := strings.Cut(string(text), "## Three hosts\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := codeBlock.FindAllStringSubmatch(section, -1)
	if len(blocks) != 4 {
		t.Fatalf("the guide has %d blocks, and this test follows 4", len(blocks))
	}
	g := guide{blocks[0][3], blocks[3][3], blocks[1][3], map[string]string{}, map[string][]string{}}
	for _, step := range strings.Split(blocks[2][3], "# on ")[1:] {
		host, command, _ := strings.Cut(step, "\n")
		g.servers[host] = command
	}
	for _, row := range filesRow.FindAllStringSubmatch(section, -1) {
		g.files[row[1]] = strings.Split(row[2], "` `")
	}
	return g
}

// deployment is the guide, being followed.
type deployment struct {
	guide
	*lan
	ctx     context.Context
	group   *launch.Group
	running map[string]*launch.Process
}

func (d *deployment) distribute() {
	_, err := d.run(d.ctx, d.prepare)
	must(d.t, err)
	must(d.t, os.WriteFile(filepath.Join(d.dirs[operatorHost], "shop.yaml"), []byte(d.settings), 0o600))
	for host, files := range d.files {
		_, err := d.run(d.ctx, fmt.Sprintf("cp %s '%s'", strings.Join(files, " "), d.dirs[host]))
		must(d.t, err)
	}
}

func (d *deployment) start(host, program string) {
	var err error
	d.running[host], err = d.group.Start(host, nil, "ip", d.on(host, "exec "+strings.Replace(d.servers[host], "APP", program, 1))...)
	must(d.t, err)
}

// awaitPair asks with curl, to show that other software can too.
func (d *deployment) awaitPair() (primary, backup string) {
	must(d.t, launch.Await(d.ctx, "a pair", func(ctx context.Context) error {
		statuses := map[string]admin.Status{}
		for host, address := range adminAddresses {
			text, err := d.run(ctx, `curl -sSf --max-time 5 --noproxy '*' --cacert ca.pem --user ":$(cat ops.token)" https://`+address+"/status")
			if err != nil {
				return err
			}
			var status admin.Status
			must(d.t, json.Unmarshal(text, &status))
			statuses[host] = status
		}
		for primary, backup = range map[string]string{"a": "b", "b": "a"} {
			if p, b := statuses[primary], statuses[backup]; p.Role == admin.Primary && p.Paired && b.Role == admin.Backup && p.Epoch == b.Epoch {
				return nil
			}
		}
		return fmt.Errorf("their statuses are %+v", statuses)
	}))
	return primary, backup
}

// keepSending runs "tandem send" on an endless input. Each reply must be one
// more than the last. awaitReplies returns when 200 more have come.
func (d *deployment) keepSending() (awaitReplies func()) {
	const script = `exec tandem send 10.0.0.1:8400,10.0.0.2:8400 in Add --timeout 1m --tls-ca ca.pem --token-file ops.token < adds`
	var answered atomic.Int64
	check := func(reply []byte) {
		if want := fmt.Sprintf(`{"adds":%d}`, answered.Add(1)); string(reply) != want && !d.t.Failed() {
			d.t.Errorf("got %s, want %s", reply, want)
		}
	}
	_, err := d.run(d.ctx, "mkfifo adds")
	must(d.t, err)
	_, err = d.group.Start("yes", nil, "ip", d.on(operatorHost, `exec yes '{"name": "n"}' > adds`)...)
	must(d.t, err)
	_, err = d.group.Start("send", check, "ip", d.on(operatorHost, script)...)
	must(d.t, err)
	return func() {
		goal := answered.Load() + 200
		must(d.t, launch.Await(d.ctx, "replies", func(context.Context) error {
			if count := answered.Load(); count < goal {
				return fmt.Errorf("there have been %d", count)
			}
			return nil
		}))
	}
}

func TestThreeHostsSurviveAPartitionAndAnUpgrade(t *testing.T) {
	d := &deployment{guide: readGuide(t), lan: newLAN(t), running: map[string]*launch.Process{}}
	bin := t.TempDir()
	must(t, os.Rename(launchtest.Build(t, "."), filepath.Join(bin, "tandem")))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	programs := buildVersions(t)
	d.group, d.ctx = launchtest.NewGroup(t)

	d.distribute()
	for host := range d.servers {
		d.start(host, programs[0])
	}
	cutOff, _ := d.awaitPair()
	_, err := d.run(d.ctx, d.check)
	must(t, err)
	awaitReplies := d.keepSending()
	awaitReplies()

	d.cutOff(cutOff)
	awaitReplies()
	d.plugIn(cutOff)
	primary, backup := d.awaitPair()
	for _, host := range []string{backup, primary} {
		awaitReplies()
		must(t, d.running[host].Stop())
		d.start(host, programs[1])
		d.awaitPair()
	}
	awaitReplies()
}
