package wallet_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/examples/wallet"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/transport/client"
)

var idle = flag.Int("idle", 20_000, "how many more accounts there are to migrate")

var guideBlock = regexp.MustCompile("(?ms)^```(\\w+)(?: file=(\\S+))?\n(.*?)^```$")

// buildVersion2 follows the guide to upgrading.
func buildVersion2(t *testing.T) (program string) {
	guide, err := os.ReadFile("../../docs/upgrading.md")
	must(t, err)
	v := newVariant(t)
	must(t, os.CopyFS(filepath.Join(v.dir, "released"), os.DirFS(newVariant(t).dir)))
	for _, block := range guideBlock.FindAllStringSubmatch(string(guide), -1) {
		switch language, file, body := block[1], block[2], block[3]; language {
		case "go":
			v.write(file, body)
		case "diff":
			v.replace(file, sideOf(body, '-'), sideOf(body, '+'))
		default:
			line, want, _ := strings.Cut(strings.TrimPrefix(body, "$ tandem "), "\n")
			command := exec.CommandContext(t.Context(), launchtest.Build(t, "../../apps/tandem"), strings.Fields(line)...)
			command.Dir = v.dir
			if got, err := command.CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("tandem %s printed %s, error %v", line, got, err)
			}
		}
	}
	program = filepath.Join(v.dir, "v2.exe")
	if output, err := exec.CommandContext(t.Context(), "go", "build", v.overlay(), "-o", program, "./node").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

func sideOf(diff string, mark byte) (text string) {
	for line := range strings.Lines(diff) {
		if line[0] == mark || line[0] == ' ' {
			text += line[1:]
		}
	}
	return text
}

func TestAnUpgradeARollbackAndAnUpgradeUnderLoad(t *testing.T) {
	versions := []string{launchtest.Build(t, "./node"), buildVersion2(t)}
	installed := filepath.Join(t.TempDir(), "installed.exe")
	must(t, os.Link(versions[0], installed))
	s := startSystem(t, installed, 0)
	deploy := func(version int) {
		must(t, os.Remove(installed))
		must(t, os.Link(versions[version], installed))
		s.restartInTurn()
	}
	s.open("early", *idle)
	stop := s.startLoad()
	defer stop()

	deploy(1)
	s.expectAccounts("tier=basic", accounts+*idle)
	s.open("second", 10)
	deploy(0)
	s.open("third", 100)
	for _, pair := range s.shards {
		must(t, pair.Compare(s.ctx))
		must(t, pair[0].Await(s.ctx, func(s admin.Status) bool { return s.OlderThanData }))
		must(t, inspect.Folder{Dir: pair[0].Dir}.Verify(s.ctx, io.Discard))
	}
	s.expectAccounts("tier=basic", accounts+*idle+10)
	s.expectAccounts(`tier=""`, 100)
	deploy(1)
	s.expectAccounts("tier=basic", accounts+*idle+110)
	stop()
	s.audit()
}

// open opens accounts that no caller uses.
func (s *system) open(prefix string, count int) {
	deposits, err := wallet.Deposits.Dial(s.ctx, s.shards[0].Addresses(), client.Options{})
	must(s.t, err)
	for i := range count {
		must(s.t, deposits.Send(s.ctx, &wallet.Deposit{Account: fmt.Sprint(prefix, i), Amount: 1}))
	}
	must(s.t, deposits.Close(s.ctx))
}

// restartInTurn restarts each backup, and then each primary.
func (s *system) restartInTurn() {
	for _, pair := range s.shards {
		primary, backup, err := pair.Roles(s.ctx)
		must(s.t, err)
		must(s.t, backup.Stop())
		must(s.t, backup.Start())
		_, _, err = pair.Roles(s.ctx)
		must(s.t, err)
		must(s.t, primary.Admin.Switchover(s.ctx))
		s.timeMigration(backup)
		_, _, err = pair.Roles(s.ctx)
		must(s.t, err)
		must(s.t, primary.Stop())
		must(s.t, primary.Start())
		_, _, err = pair.Roles(s.ctx)
		must(s.t, err)
		s.books.awaitProgress(s.ctx)
	}
}

// timeMigration logs how long a new primary migrates, and the longest that a deposit on any shard waits meanwhile.
func (s *system) timeMigration(primary *launch.Node) {
	must(s.t, primary.Await(s.ctx, func(s admin.Status) bool { return s.Role == admin.Primary }))
	deposits, err := wallet.Deposits.Connect(s.ctx, s.shards[0].Addresses(), client.Options{})
	must(s.t, err)
	defer deposits.Close()
	began := time.Now()
	var longest time.Duration
	left := 0
	for i := 0; ; i++ {
		status, err := primary.Admin.Status(s.ctx)
		must(s.t, err)
		if len(status.Migrations) == 0 {
			break
		}
		left = max(left, status.Migrations[0].Left)
		for account := range 8 {
			sent := time.Now()
			_, err := deposits.Deposit(s.ctx, &wallet.Deposit{Account: fmt.Sprint("early", (8*i+account)%*idle), Amount: 1})
			must(s.t, err)
			longest = max(longest, time.Since(sent))
		}
	}
	if left > 0 {
		s.t.Logf("%s migrated %d accounts in %v, and the longest wait for an ack was %v", primary.Name, left, time.Since(began), longest)
	}
}

func (s *system) expectAccounts(condition string, want int) {
	s.t.Helper()
	got := 0
	for _, pair := range s.shards {
		got += countRows(s.ctx, s.t, pair, admin.Search{Path: "accounts/*/name", Where: []string{condition}, Limit: 10_000})
	}
	if got != want {
		s.t.Errorf("%d accounts have %s, want %d", got, condition, want)
	}
}

func countRows(ctx context.Context, t *testing.T, pair launch.Pair, search admin.Search) (count int) {
	primary, _, err := pair.Roles(ctx)
	must(t, err)
	for {
		page, err := primary.Admin.State(ctx, search)
		must(t, err)
		count += len(page.Rows)
		if search.From = page.Next; page.Next == 0 {
			return count
		}
	}
}
