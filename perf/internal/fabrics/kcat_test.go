package fabrics

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/shard"
)

// kfake and the driver share a library. kcat, which is librdkafka, shares nothing with either.
func TestKcatFeedsAnAppAndReadsEachAnswerOnceInItsPartition(t *testing.T) {
	t.Parallel()
	_, missing := exec.LookPath("kcat")
	launchtest.Need(t, missing)
	dir := t.TempDir()
	group, ctx, _ := newGroup(t)
	server, err := startKfake(ctx, group, dir)
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, kafkaKind(), server)
	kcat := func(input string, args ...string) string {
		command := exec.CommandContext(r.ctx, "kcat", append([]string{"-b", server.(*kfakeServer).Address}, args...)...)
		command.Stdin, command.Stderr = strings.NewReader(input), r.log
		output, err := command.Output()
		r.must(err)
		return string(output)
	}
	r.pongs = r.pongs.with("format=json")
	n := r.startAlone("echo", r.bridged())
	var want []string
	for round := range 2 {
		var input strings.Builder
		for key := round * keys; key < (round+1)*keys; key++ {
			fmt.Fprintf(&input, "{\"key\":%d}\n", key)
			want = append(want, fmt.Sprint(shard.Of([]byte{7: byte(key)})%kafkaPartitions, " ", key))
		}
		kcat(input.String(), "-P", "-t", r.pings.name)
		r.awaitStatus(func(s admin.Status) bool {
			return s.Processed >= keys && (round == 0 || s.OutboxMessages["pongs"] == 0)
		})
		if round == 0 {
			n.Kill()
			r.must(n.Start())
		}
	}
	var got []string
	for line := range strings.Lines(kcat("", "-C", "-t", r.pongs.name, "-e", "-q", "-X", "isolation.level=read_committed", "-f", "%p %s\n")) {
		_, message, _ := strings.Cut(line, `"message":{"key":`)
		key, _, _ := strings.Cut(message, ",")
		got = append(got, line[:2]+key)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got partitions and keys %q, want %q", got, want)
	}
}
