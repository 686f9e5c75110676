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
		"a merged shard repeating what the faster one had handled", "../engine/watermarks.go",
		"!at.After(ws[i].Last) &&", "false &&",
	},
}

func TestPlantedReshardBugsAreCaught(t *testing.T) {
	const seeds = "-shard-seeds=1000"
	for _, bug := range bugsForAPowerCut {
		t.Run(bug.name, func(t *testing.T) { bug.expectCaught(t, "TestAPairLosesPowerAtEachStepOfAReshard", seeds) })
	}
	for _, bug := range bugsForAReshard {
		t.Run(bug.name, func(t *testing.T) { bug.expectCaught(t, "TestResharding", seeds) })
	}
}
