package sim

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var plant = flag.Bool("plant", false, "plant each bug, and run the simulator until it is caught")

// Each bug is planted in a copy of one file, which "go test -overlay" builds
// in the original's place, so production code has no switch for any of them.
var plantedBugs = []struct{ name, file, right, wrong string }{
	{
		"release before the backup's ack", "../replica/primary.go",
		"return min(theirs.Held, max(r.log.Written, theirs.Written))", "return r.log.Written",
	},
	{
		"takeover without the witness", "../replica/follower.go",
		"	if !r.witnessAnswers() {\n", "	if r.register.Backup == r.config.Self && r.witness.trouble != nil {\n" +
			"r.register.Primary, r.register.Backup, r.register.Epoch, r.leading = r.config.Self, register.Member{}, r.register.Epoch+1, true\nreturn\n} else if !r.witnessAnswers() {\n",
	},
	{
		"source marks left out of the record", "../engine/sources.go",
		"moved.appendMark(record), false, seq", "(&source{name: moved.name, instance: moved.instance}).appendMark(record), false, seq",
	},
	{
		"a restarted node leading", "../replica/follower.go",
		"return r.coldStartObstacle(other)", `return ""`,
	},
	{
		"a swap of unknown outcome taken as lost", "../replica/primary.go",
		"stable = min(stable, r.stableUnder(r.proposal.next))", "_ = stable",
	},
	{
		"an ack before the fsync of a node alone", "../replica/primary.go",
		"		return r.log.Synced\n", "		return r.log.Written\n",
	},
	{
		"a query answered before its record is stable", "../node/calls.go",
		"held.each.Front().record <= stable", "(held.each.Front().record <= stable || s.hello.Name == \"peeker\")",
	},
	{
		"a call run again after a failover", "../engine/requests.go",
		"case !found, q.Serial > known.Serial:", "case !found, q.Serial >= known.Serial:",
	},
	{
		"a timer left set on the backup", "../engine/timers.go",
		"e.commitBuiltin() //", "e.binding.State.Store.Commit() //",
	},
	{
		"a snapshot stored before its segments' fsync", "../../../journal/retained/store.go",
		"errors.Join(f.Sync(), f.Close())", "f.Close()",
	},
	{
		"a job answered before its segments are written", "../node/local.go",
		"min(n.replica.Stable(), n.retention.written)", "n.replica.Stable()",
	},
	{
		"a snapshot that misses a deleted row", "../store/apply.go",
		"		t.capture(r, slot, &r.fields)\n		t.hide", "		t.hide",
	},
}

func TestPlantedBugsAreCaught(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			source, err := os.ReadFile(bug.file)
			if err != nil || strings.Count(string(source), bug.right) != 1 {
				t.Fatalf("%s does not have %q exactly once: %v", bug.file, bug.right, err)
			}
			if !*plant {
				t.Skip("it builds the simulator again; use -plant")
			}
			mutant, overlay := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
			description, _ := json.Marshal(map[string]map[string]string{"Replace": {bug.file: mutant}})
			if err := os.WriteFile(mutant, []byte(strings.Replace(string(source), bug.right, bug.wrong, 1)), 0o666); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(overlay, description, 0o666); err != nil {
				t.Fatal(err)
			}
			output, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "^TestSeeds$", ".", "-seeds", "3000").CombinedOutput()
			caught := regexp.MustCompile(`seed \d+ failed.*`).Find(output)
			if caught == nil {
				t.Fatalf("not caught:\n%s", output)
			}
			t.Logf("%.200s", caught)
		})
	}
}
