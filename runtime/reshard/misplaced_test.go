package reshard_test

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/inspect"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// give has one of two shards add to an account of its own, and to one of the other's.
func (w *world) give(first launch.Pair, from int) error {
	w.Helper()
	caller, err := client.Connect(w.ctx, first.Addresses(), tally.Calls.Name(), w.options)
	must(w.T, err)
	defer caller.Close()
	gift := tally.Gift{Giver: accountOn(from), Taker: accountOn(1 - from)}
	_, err = caller.Call(w.ctx, "", tally.TypeOfGift, gift.AppendTo(nil))
	return err
}

func (w *world) verify(pair launch.Pair) (report string, err error) {
	var out bytes.Buffer
	err = inspect.Folder{Dir: w.primary(pair).Dir}.Verify(w.ctx, &out)
	return out.String(), err
}

func anotherShardsKeyIsRefused(w *world) {
	keeper := w.start("keeper", 2, 0)
	expectError(w.T, w.give(keeper[0], 0), fmt.Sprintf("key %q of accounts belongs to shard 1, and this is shard 0 of 2", accountOn(1)))
	_, err := w.verify(keeper[0])
	must(w.T, err)
	w.reshard(keeper[:1])
	w.addToBoth(keeper[0], 1) // so the giver's count was undone too
}

func misplacedEntriesAreKept(w *world) {
	keeper := w.prepare("keeper", 2, 1)
	for _, pair := range keeper {
		w.startPair(pair, func(*launch.Node) []string { return []string{tally.UnpartitionedFlag} })
	}
	must(w.T, w.give(keeper[0], 0))
	must(w.T, w.give(keeper[0], 1))
	for _, pair := range keeper {
		w.primary(pair)
		w.restart(pair, func(*launch.Node) []string { return nil })
	}

	for _, to := range []launch.Shards{keeper[:1], keeper} {
		for _, force := range []bool{false, true} {
			_, err := reshard.Run(w.ctx, to.Addresses(), reshard.Options{Client: w.options, Force: force})
			for index := range 2 {
				expectError(w.T, err, fmt.Sprintf("shard %d holds entries whose keys belong to other shards, 1 in all, such as key %q of accounts", index, accountOn(1-index)))
			}
		}
	}
	for index, pair := range keeper[:2] {
		report, err := w.verify(pair)
		expectError(w.T, err, "DeleteMisplaced")
		want := fmt.Sprintf("misplaced: accounts/%s belongs to shard %d\n", accountOn(1-index), 1-index)
		if !strings.HasSuffix(report, want) {
			w.Errorf("verify printed %q, want %q", report, want)
		}
		w.rehome(pair)
		_, err = w.verify(pair)
		must(w.T, err)
	}
	// The command found each misplaced account whole, and left its namesake alone.
	w.expectCounts(keeper[0], w.options, map[string][2]uint64{accountOn(0): {1, 1}, accountOn(1): {1, 1}})
	_, err := reshard.Run(w.ctx, keeper[:1].Addresses(), reshard.Options{Client: w.options, Force: true})
	must(w.T, err)
	var census tally.Census
	caller, err := client.Connect(w.ctx, keeper[0].Addresses(), tally.Calls.Name(), w.options)
	must(w.T, err)
	defer caller.Close()
	reply, err := caller.Call(w.ctx, "", tally.TypeOfSurvey, new(tally.Survey).AppendTo(nil))
	must(w.T, err)
	must(w.T, census.Decode(reply.Payload))
	if census.Accounts != 2 {
		w.Errorf("the merged shard has %d accounts, want 2", census.Accounts)
	}
}

func (w *world) rehome(pair launch.Pair) {
	w.Helper()
	manager, err := client.Manage(w.ctx, pair.Addresses(), client.Channel{Name: transport.DeadLetters}, w.options)
	must(w.T, err)
	defer manager.Close()
	_, err = manager.Command(w.ctx, "", tally.TypeOfRehome, new(tally.Rehome).AppendTo(nil))
	must(w.T, err)
}
