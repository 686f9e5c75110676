package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/client"
)

const firstModel = `model: tally
enums:
  Mood: {values: {calm: 1, cross: 2}}
messages:
  Add: {fields: {name: string, note: string}}
  Old: {}
  Sum: {fields: {adds: int64}}
entities:
  Board: {fields: {names: map<Name>}}
  Name:
    key: name
    fields: {name: string, adds: int32, note: string, mood: Mood}
state: Board
channels:
  in: {messages: [Add, Old], replies: {Add: Sum}}
`

// The second version adds and retires one of each thing, and widens a number.
var secondModel = strings.NewReplacer(
	"note: string", "note: {type: string, retired: true}", "cross: 2", "cross: {number: 2, retired: true}, glad: 3",
	"Old: {}", "Old: {retired: true}\n  New: {}", "Old]", "Old, New]",
	"adds: int32", "adds: {type: int64, index: true}, times: queue<time>",
).Replace(firstModel)

const tallySource = `package main

import "github.com/tandem-platform/tandem/runtime/app"

type tally struct{}

//tandem:handler
func (*tally) onAdd(tx *app.Tx, m *Add) (*Sum, error) {
	name, _ := State(tx).Names().GetOrAdd(m.Name)
	name.SetAdds(name.Adds() + 1)
	%s
}

func main() { app.Main(func() *tally { return new(tally) }) }
`

// buildVersions returns a program for each model: the first, the second, and one that breaks the second.
func buildVersions(t *testing.T) (programs []string) {
	root, err := filepath.Abs("../..")
	must(t, err)
	project := t.TempDir()
	must(t, os.WriteFile(filepath.Join(project, "go.mod"), []byte("module example.com/tally\n\ngo 1.26.0\n"), 0o666))
	must(t, os.WriteFile(filepath.Join(project, "go.work"), fmt.Appendf(nil, "go 1.26.0\n\nuse .\nuse %q\n", root), 0o666))
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -mod=readonly") // a workspace allows no other
	for i, version := range []struct{ model, handler string }{
		{firstModel, "name.SetNote(m.Note); name.SetMood(MoodCross); return &Sum{int64(name.Adds())}, nil"},
		{secondModel, "name.Times().Push(tx.Now()); name.SetMood(MoodGlad); adds, _, _ := State(tx).NamesByAdds().Last(); return &Sum{adds}, nil"},
		{strings.Replace(secondModel, "mood: Mood", "mood: string", 1), "return nil, nil"},
	} {
		dir := filepath.Join(project, fmt.Sprint("v", i+1))
		must(t, os.Mkdir(dir, 0o777))
		t.Chdir(dir)
		must(t, os.WriteFile("tally.yaml", []byte(version.model), 0o666))
		must(t, os.WriteFile("main.go", fmt.Appendf(nil, tallySource, version.handler), 0o666))
		_, err := tandem(t.Context(), "gen")
		must(t, err)
		program := filepath.Join(dir, "tally.exe")
		if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		programs = append(programs, program)
	}
	return programs
}

// keepAdding is a client of the first version. Each reply must be one more than the last.
func keepAdding(ctx context.Context, addresses string, answered *atomic.Int64) error {
	schema, err := model.Parse("tally.yaml", []byte(firstModel))
	if err != nil {
		return err
	}
	codec := jsonform.New(schema)
	add, err := codec.FromJSON(jsonform.Message("Add"), []byte(`{"name": "n", "note": "soon to be retired"}`))
	if err != nil {
		return err
	}
	caller, err := client.Connect(ctx, addresses, client.Channel{Model: "tally", Name: "in"}, client.Options{})
	if err != nil {
		return err
	}
	defer caller.Close()
	for {
		reply, err := caller.Call(ctx, "", schema.Message("Add").ID, add)
		if err != nil {
			return err
		}
		got, _ := codec.AppendJSON(nil, jsonform.Message("Sum"), reply.Payload)
		if want := fmt.Sprintf(`{"adds":%d}`, answered.Add(1)); string(got) != want {
			return fmt.Errorf("got %s, want %s", got, want)
		}
	}
}

func filesIn(t *testing.T, dir string) (contents string) {
	must(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		contents += path + string(content)
		return err
	}))
	return contents
}

func TestARollingUpgradeLosesNothingAndABreakingOneIsRefused(t *testing.T) {
	programs, dir := buildVersions(t), t.TempDir()
	var adding sync.WaitGroup
	defer adding.Wait()
	group, ctx := launchtest.NewGroup(t)
	addresses, err := group.Addresses(4)
	must(t, err)
	pairOf := func(program string) launch.Pair {
		return group.NewPairAt("tally", dir, [2]launch.Place{
			{Address: addresses[0], Admin: addresses[2], Command: []string{program}}, {Address: addresses[1], Admin: addresses[3], Command: []string{program}},
		})
	}
	old, upgraded := pairOf(programs[0]), pairOf(programs[1])
	must(t, old.Start(ctx))

	var answered atomic.Int64
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	adding.Go(func() { stop(keepAdding(ctx, old.Addresses(), &answered)) })
	awaitCalls := func() {
		goal := answered.Load() + 200
		must(t, old[0].Await(ctx, func(admin.Status) bool { return answered.Load() >= goal }))
	}
	for _, i := range []int{1, 0} { // the backup first
		awaitCalls()
		must(t, old[i].Stop())
		must(t, upgraded[i].Start())
		_, _, err := upgraded.Roles(ctx)
		must(t, err)
	}
	awaitCalls()
	must(t, upgraded.Compare(ctx))

	backup := upgraded[0]
	must(t, backup.Stop())
	before := filesIn(t, backup.Dir)
	for program, want := range map[string]string{programs[2]: "field Name.mood", programs[0]: "this program is the older, and the later one's change cannot be rolled back: field Name.adds has been widened"} {
		output, err := exec.CommandContext(ctx, program, "--data", backup.Dir, "--pair", "tally", "--listen", backup.Address, "--peer", upgraded[1].Address).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) || filesIn(t, backup.Dir) != before {
			t.Errorf("error %v, with the folder changed or without %q:\n%s", err, want, output)
		}
	}
	must(t, backup.Start())
	must(t, upgraded.Compare(ctx))
	awaitCalls()
}
