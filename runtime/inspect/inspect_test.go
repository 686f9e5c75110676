package inspect_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/replay/replaytest"
	"github.com/tandem-platform/tandem/runtime/internal/request"
	"github.com/tandem-platform/tandem/transport"
)

var (
	update  = flag.Bool("update", false, "write the transcripts instead of comparing them")
	deposit = replaytest.Deposit
	keepAll = journal.Retention{Age: time.Hour, Bytes: 1 << 20}
)

// run carries out a line such as "state path=accounts/7 at=3".
func run(ctx context.Context, dir, line string) string {
	words, arguments := strings.Fields(line), map[string]string{}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		arguments[name] = value
	}
	var out, notices strings.Builder
	f, records := inspect.Folder{Dir: dir, Notices: &notices, Unstable: arguments["unstable"] != ""}, inspect.Range{From: arguments["from"], To: arguments["to"]}
	err := map[string]func() error{
		"list":    func() error { return f.List(ctx, &out) },
		"verify":  func() error { return f.Verify(ctx, &out) },
		"print":   func() error { return f.Print(ctx, &out, records) },
		"state":   func() error { return f.State(ctx, &out, arguments["path"], arguments["at"]) },
		"history": func() error { return f.History(ctx, &out, arguments["path"], records) },
	}[words[0]]()
	for notice := range strings.Lines(notices.String()) {
		out.WriteString("notice: " + notice)
	}
	if err != nil {
		fmt.Fprintln(&out, "error:", err)
	}
	return filepath.ToSlash(strings.ReplaceAll(out.String(), dir, "DIR"))
}

// replay runs the lines of a transcript that start with "$ ", and compares the rest.
func replay(t *testing.T, dir, name string) {
	name = filepath.Join("testdata", name)
	want, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			got.WriteString(line + run(t.Context(), dir, command) + "\n")
		} else if strings.HasPrefix(line, "#") {
			got.WriteString(line)
		}
	}
	if *update {
		if err := os.WriteFile(name, []byte(got.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if got.String() != string(want) {
		t.Errorf("%s differs; run with -update, and see what has changed. Got:\n%s", name, &got)
	}
}

func TestAStory(t *testing.T) {
	n := replaytest.New(t, keepAll)
	ask := func(channel string, q frame.Request) {
		n.Record(func() { request.Dispatcher{Engine: n.Engine}.Answer(n.Engine.Channels.Named(channel), &q) })
	}
	n.Order(deposit(7, 10), deposit(-1, 1), ledger.Order{Action: ledger.ActionPoison}, deposit(7, 20))
	n.Order(ledger.Order{Action: ledger.ActionNote, Account: 7, Amount: 3, Padding: "\x1b[2J\"é"}, ledger.Order{Action: ledger.ActionRemind, Number: 9, Amount: 1})
	n.Snapshot()
	n.Record(func() { n.Engine.Timers.Fire(engine.NoLimit) })
	ask("calls", frame.Request{Key: "once", Message: transport.Message{Type: ledger.TypeOfBump, Payload: new(ledger.Bump).AppendTo(nil)}})
	ask("calls", frame.Request{Message: transport.Message{Type: ledger.TypeOfPeek, Payload: new(ledger.Peek).AppendTo(nil)}})
	n.Order(ledger.Order{Action: ledger.ActionClose, Account: 7}, deposit(8, 5)) // it takes the slot
	n.Order(deposit(7, 1), deposit(7, 2), deposit(7, 3), deposit(7, 4))
	replay(t, n.Dir, "story.txt")
}

func TestWhatIsNoLongerRetained(t *testing.T) {
	n := replaytest.New(t, journal.Retention{})
	n.Order(deposit(7, 10))
	n.Snapshot()
	n.Order(deposit(7, 20))
	replay(t, n.Dir, "retention.txt")
}

func TestWhatIsNotYetStable(t *testing.T) {
	t.Parallel() // it waits in vain for the node
	n := replaytest.New(t, keepAll)
	n.Order(deposit(7, 10))
	n.Stuck = true
	n.Order(deposit(7, 20))
	replay(t, n.Dir, "unstable.txt")
}

func TestVerifyNamesTheFault(t *testing.T) {
	appendOps := func(ops ...byte) func(*replaytest.Node) {
		return func(n *replaytest.Node) {
			next := journal.Record{Position: journal.Position{Epoch: 1, Seq: n.Engine.Last().Seq + 1}}
			if err := n.Journal.Append(journal.SealRecord(append(journal.BeginRecord(nil), ops...), next)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for want, harm := range map[string]func(*replaytest.Node){
		`4\.log is damaged at offset \d+: record 1:5: Account in slot 9 does not exist`: appendOps(0x93, 3, 2, 9),
		`4\.log is damaged at offset \d+: .*deleted, but not all that it holds`:         appendOps(0x93, 3, 2, 0),
		`4\.log is damaged at offset \d+: .*not of its type, int64`:                     appendOps(0x94, 2, 2, 0, 0x81, 2, 0xc3),
		`1\.log is damaged at offset 0: record 1 is neither here`: func(n *replaytest.Node) {
			segments, _ := filepath.Glob(filepath.Join(n.Dir, "journal", "*", "*01.log"))
			os.RemoveAll(segments[0])
		},
		`5\.snap is damaged at offset 0: its state at 1:5 has hash \d+, but the records before it give`: func(n *replaytest.Node) {
			stale, _ := n.Scan()
			n.Snapshot()
			n.Store(stale)
		},
	} {
		n := replaytest.New(t, keepAll)
		n.Order(deposit(7, 10))
		n.Snapshot()
		n.Order(deposit(7, 20))
		harm(n)
		if got := run(t.Context(), n.Dir, "verify"); !regexp.MustCompile("error: .*" + want).MatchString(got) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
