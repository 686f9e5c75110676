package sim

import "testing"

// These show only if a pair loses power at one of a few steps.
var bugsForAPowerCut = []plantedBug{
	{
		"a new primary trusted to have the last steps", "../coordinator/phases.go",
		"return m.described.Leader == leaders[m]", "return true",
	},
	{
		"originals deleted before the copy's fsync", "../participant/participant.go",
		"p.config.Synced(p.changedIn),", "true,",
	},
}

var bugsForAReshard = []plantedBug{
	{
		"a key moved while its outputs are unread", "../coordinator/pause.go",
		"waiting.Messages > 0 &&", "false &&",
	},
	{
		"a pause halfway through a broadcast", "../coordinator/pause.go",
		"!c.haveSameBroadcasts() &&", "false &&",
	},
	{
		"timers left behind", "../participant/export.go",
		"x.timers() && ", "",
	},
	{
		"remembered replies left behind", "../participant/export.go",
		"x.replies() && ", "",
	},
	{
		"waiting callers left behind", "../participant/export.go",
		"x.waiters() && ", "",
	},
	{
		"effects left behind", "../participant/export.go",
		"x.effects() && ", "",
	},
	{
		"an effect launched before its handler is stable", "../effect/scheduler.go",
		" && s.unstable.Front().record <= stable", "",
	},
	{
		"attempts that a failover leaves running for ever", "../effect/scheduler.go",
		"range s.table.From(messageType, builtin.Running)", "range s.table.From(0, builtin.Running)",
	},
	{
		"a deferred reply that is not remembered", "../builtin/replies.go",
		"!found || reply.Outcome != frame.Deferred", "found",
	},
	{
		"a merged shard repeating what the faster one had handled", "../engine/watermarks.go",
		"!at.After(ws[i].Last) &&", "false &&",
	},
}

var bugForShardsThatAreApart = plantedBug{
	"partitions moved under the app's messages to itself", "../coordinator/posts.go",
	"m.described.Posts > 0 || m.described.Posted != handled[m.index]", "m == nil",
}

func TestPlantedReshardBugsAreCaught(t *testing.T) {
	const seeds = "-shard-seeds=1000"
	for _, bug := range bugsForAPowerCut {
		t.Run(bug.name, func(t *testing.T) { bug.expectCaught(t, "TestAPairLosesPowerAtEachStepOfAReshard", seeds) })
	}
	t.Run(bugForShardsThatAreApart.name, func(t *testing.T) {
		bugForShardsThatAreApart.expectCaught(t, "TestAReshardWaitsForTheAppsMessagesToItself", seeds)
	})
	for _, bug := range bugsForAReshard {
		t.Run(bug.name, func(t *testing.T) { bug.expectCaught(t, "TestResharding", seeds) })
	}
}
