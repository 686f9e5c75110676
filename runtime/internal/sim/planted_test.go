package sim

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var plant = flag.Bool("plant", false, "plant each bug, and run the simulator until it is caught")

type plantedBug struct{ name, file, right, wrong string }

// Each bug is planted in a copy of one file, which "go test -overlay" builds
// in the original's place, so production code has no switch for any of them.
var plantedBugs = []plantedBug{
	{
		"release before the backup's ack", "../replica/leader.go",
		"return min(theirs.Held, max(mine.Written, theirs.Written))", "return mine.Written",
	},
	{
		"takeover without the witness", "../replica/claim.go",
		"	case !r.Calls.witnessAnswers():\n", "	case r.register.Backup == r.config.Self && r.Calls.trouble != nil:\n" +
			"r.register = r.successor(register.Member{})\nr.beginLeading()\ncase !r.Calls.witnessAnswers():\n",
	},
	{
		"watermarks left out of the record", "../engine/sources.go",
		"moved.appendTo(s.draft.ops)", "(&source{name: moved.name, instance: moved.instance}).appendTo(s.draft.ops)",
	},
	{
		"a restarted node leading", "../replica/obstacle.go",
		"return s.coldStartObstacle(other)", "_ = other",
	},
	{
		"a swap of unknown outcome taken as lost", "../replica/leader.go",
		"stable = min(stable, l.stableUnder(r.proposal.next))", "_ = stable",
	},
	{
		"an ack before the fsync of a node alone", "../replica/leader.go",
		"		return mine.Synced\n", "		return mine.Written\n",
	},
	{
		"a query answered before its record is stable", "../session/waiting.go",
		"v.hold(result{kind: replies, session: s, bytes: bytes})", "if s.hello.Name == \"peeker\" { s.releaseReplies(bytes) } else { v.hold(result{kind: replies, session: s, bytes: bytes}) }",
	},
	{
		"a call run again after a failover", "../request/request.go",
		"case !found, q.Serial > known.Serial:", "case !found, q.Serial >= known.Serial:",
	},
	{
		"a timer left set on the backup", "../engine/timers.go",
		"e.Draft.CommitBuiltin() //", "e.binding.State.Store.Commit() //",
	},
	{
		"a snapshot stored before its segments' fsync", "../../../journal/retained/store.go",
		"errors.Join(f.Sync(), f.Close())", "f.Close()",
	},
	{
		"a job answered before its segments are written", "../node/primary.go",
		"Retained: n.storage.Retained.Written()", "Retained: n.replica.Stable()",
	},
	{
		"a snapshot that misses a deleted row", "../store/apply.go",
		"			t.capture(r, slot, &r.fields)\n		}\n		t.hide", "		}\n		t.hide",
	},
}

// These break the rules that guard history against an operator's mistakes.
var bugsForAnOperator = []plantedBug{
	{
		"an old folder taken for the named one", "../replica/folder.go",
		"	return stale\n", "	return recorded\n",
	},
	{
		"a register from before the folder accepted", "../replica/observe.go",
		"case v.Epoch < f.Epoch:", "case v.Epoch < f.Epoch && r.Calls.known:",
	},
	{
		"a leader followed without regard to history", "../replica/history.go",
		"if follower.Reached <= o.shared && (vouched || !follower.Damaged) {", "if follower.Reached > 0 {",
	},
	{
		"a clone that does not ask its original", "../replica/replica.go",
		`if config.Folder.Address == "" || config.Folder.Address == config.Address {`, "{",
	},
	{
		"an empty node founding a cluster alone", "../replica/obstacle.go",
		"case !s.config.HasPeer, s.config.Bootstrap:", "case !s.config.HasPeer, s.config.Bootstrap, peer == nil:",
	},
	{
		"fsynced damage cut as a torn tail", "../../../journal/open.go",
		"r.Synced = max(r.Synced, synced)", "_ = synced",
	},
	{
		"missing marks passed over", "../../../journal/open.go",
		"case marksErr != nil:", "case marksErr != nil && r.Last.Seq == 0:",
	},
	{
		"a restored folder joining its old cluster", "../replica/observe.go",
		"case r.isIdle() && r.isBlank(), ", "case r.isIdle() && (r.isBlank() || r.folder.Origin == \"\"), ",
	},
}

// These break the copying and repair of stored data.
var bugsInRepair = []plantedBug{
	{
		"a backup in sync before it has its segments", "../storage/health.go",
		"return s.Repairs.settled() && s.Snapshots.damage == nil", "return s.Snapshots.damage == nil",
	},
	{
		"a scrub that only checks a segment's size", "../storage/scrub.go",
		"err != nil || read.Size == p.want.Size && read != p.want", "err != nil",
	},
}

func TestPlantedBugsAreCaught(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) { bug.expectCaught(t, "TestSeeds", "-seeds=3000") })
	}
	for _, bug := range bugsForAnOperator {
		t.Run(bug.name, func(t *testing.T) { bug.expectCaught(t, "TestOperator", "-operator-seeds=3000") })
	}
	for _, bug := range bugsInRepair {
		t.Run(bug.name, func(t *testing.T) { bug.expectCaught(t, "TestUnreadDamage", "-damage-seeds=300") })
	}
}

// expectCaught runs a test of this package, built with the bug, and expects a seed to fail.
func (bug plantedBug) expectCaught(t *testing.T, test, seedsFlag string) {
	source, err := os.ReadFile(bug.file)
	if err != nil || strings.Count(string(source), bug.right) != 1 {
		t.Fatalf("%s does not have %q exactly once: %v", bug.file, bug.right, err)
	}
	if !*plant {
		t.Skip("it builds the simulator again; use -plant")
	}
	mutant := filepath.Join(t.TempDir(), "mutant.go")
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	description, _ := json.Marshal(map[string]map[string]string{"Replace": {bug.file: mutant}})
	err = errors.Join(
		os.WriteFile(mutant, []byte(strings.Replace(string(source), bug.right, bug.wrong, 1)), 0o666),
		os.WriteFile(overlay, description, 0o666),
	)
	if err != nil {
		t.Fatal(err)
	}
	output, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "^"+test+"$", ".", seedsFlag).CombinedOutput()
	caught := regexp.MustCompile(`seed \d+ failed.*`).Find(output)
	if caught == nil {
		t.Fatalf("not caught:\n%s", output)
	}
	t.Logf("%.200s", caught)
}
