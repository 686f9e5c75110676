// Package move is what package coordinator and a shard's engine say to each other.
//
// A reshard takes every shard, old and new, through the phases in order. None
// enters a phase until all have finished the one before, and each phase is
// replicated state. So the coordinator keeps nothing, and can be run again.
//
// An earlier run may still be alive, and could be halfway through replacing a
// copy when a later one deleted the original. So a run first claims every shard,
// which then refuses any other. Claims and phases both start with shard 0.
package move

import "github.com/tandem-platform/tandem/transport/shard"

// Phase is how far a shard has got.
type Phase uint8

// The phases. After the last a shard is Serving again, in its new place.
const (
	Serving    Phase = iota
	Paused           // it handles only the app's messages to itself, and may yet go back
	Copying          // partitions are being copied to their new owners
	CleaningUp       // they all have been, so the old owners delete theirs
)

func (p Phase) String() string {
	return [...]string{"serving", "paused", "copying", "shedding"}[min(p, CleaningUp)]
}

// Standing is a pair's place, as it is stored. Its JSON is part of the state, and must not change.
type Standing struct {
	Place  shard.Place `json:"place"`
	Layout string      `json:"layout,omitempty"` // empty if the app has never been sharded
	Phase  Phase       `json:"phase,omitempty"`
	Next   string      `json:"next,omitempty"` // the layout to come, unless it is Serving
	Run    uint64      `json:"run,omitempty"`  // the last to claim it
}

// Owns reports whether the pair has partitions. A spare one, or one that has been removed, has none.
func (s *Standing) Owns() bool { return s.Place.Index < s.Place.Count }

// IsOnlyShard reports whether the pair has every partition.
func (s *Standing) IsOnlyShard() bool { return s.Owns() && s.Place.Count == 1 }

// Misplaced describes the entries of partitioned maps and sets that a shard holds although another owns their keys.
type Misplaced struct {
	Count    uint64   `msgpack:"count,omitempty"`
	Examples []string `msgpack:"examples,omitempty"` // up to MaxExamples
}

// MaxExamples is how many misplaced entries a shard names.
const MaxExamples = 5

// RepairAdvice says what to do about misplaced entries.
const RepairAdvice = `have a command of the app pass on what they hold, and delete them with DeleteMisplaced (see "Misplaced entries" in docs/shards.md)`

// Action is what a step asks for.
type Action string

// The actions.
const (
	Describe Action = "describe"
	Claim    Action = "claim"  // for this run alone
	Audit    Action = "audit"  // some more of its entries, for misplaced ones
	Enter    Action = "enter"  // a Phase, unless it has
	Resume   Action = "resume" // give up, while Paused
	Export   Action = "export" // the next Data for shard To
	Import   Action = "import" // the next Data from shard From
	CleanUp  Action = "shed"   // some more of what it is losing
	Commit   Action = "commit"
)

// IsSeries reports whether the action takes a series of steps.
func (a Action) IsSeries() bool { return a == Audit || a == Export || a == Import || a == CleanUp }

// Allows reports whether a series of some action can be taken in the phase.
func (p Phase) Allows(series Action) bool {
	switch p {
	case Serving, Paused:
		return series == Audit // later, a copy would look misplaced
	case Copying:
		return series == Export || series == Import
	default:
		return series == CleanUp
	}
}

// Plan names a reshard.
type Plan struct {
	Generation uint64 `msgpack:"generation"` // that it leads to
	Count      int    `msgpack:"count"`      // of the shards before it
	Next       string `msgpack:"next"`
	Run        uint64 `msgpack:"run"` // random, and new each time that it is tried
}

// MaxDataBytes is the most state that one step carries.
const MaxDataBytes = 256 << 10

// Step is a request.
type Step struct {
	Action Action `msgpack:"action"`
	Plan   Plan   `msgpack:"plan"`
	Phase  Phase  `msgpack:"phase,omitempty"`

	// Audit, Export, Import and CleanUp are each a series of steps, which only the primary
	// remembers. Number 0 starts one afresh, and any other must be the next of its Series.
	Series uint64 `msgpack:"series,omitempty"`
	Number int    `msgpack:"number,omitempty"`
	From   int    `msgpack:"from,omitempty"`
	To     int    `msgpack:"to,omitempty"`
	Limit  int    `msgpack:"limit,omitempty"` // for Export: the most bytes of Data to answer with
	Data   []byte `msgpack:"data,omitempty"`

	Broadcasts uint64 `msgpack:"broadcasts,omitempty"` // for Commit: shard 0's
}

// Answer is the reply to a Step.
type Answer struct {
	Refusal string `msgpack:"refusal,omitempty"` // why the step was not taken; all else is then empty

	Data []byte `msgpack:"data,omitempty"`
	Done bool   `msgpack:"done,omitempty"`

	Misplaced Misplaced `msgpack:"misplaced"` // what an Audit has found so far

	// The rest is for Describe.
	Standing   Standing  `msgpack:"standing"`
	Leader     uint64    `msgpack:"leader,omitempty"`     // changes whenever a node takes the lead, even the same node again
	Schema     uint64    `msgpack:"schema,omitempty"`     // a hash of the model
	Unsaid     []string  `msgpack:"unsaid,omitempty"`     // the root's fields that have no sharding
	Broadcasts uint64    `msgpack:"broadcasts,omitempty"` // a sum of the hashes of those it has handled
	Waiting    []Backlog `msgpack:"waiting,omitempty"`    // by channel
	Posts      uint64    `msgpack:"posts,omitempty"`      // the app's messages to itself that it has yet to see handled
	Posted     uint64    `msgpack:"posted,omitempty"`     // and all that it has ever sent
	Synced     bool      `msgpack:"synced,omitempty"`     // the steps so far would survive a power cut
	Shipped    bool      `msgpack:"shipped,omitempty"`    // and the loss of the site, if there is a standby
	Groups     []string  `msgpack:"groups,omitempty"`     // each as CHANNEL=GROUP
}

// Backlog is a channel's unacked messages.
type Backlog struct {
	Channel  string `msgpack:"channel"`
	Messages uint64 `msgpack:"messages"`
}

// Moving returns the partitions that pass between two shards. A new shard also
// gets a copy of all of shard 0's that has no key.
func Moving(before, after, from, to int) (moving shard.Set) {
	was, now := shard.OwnersAmong(before), shard.OwnersAmong(after)
	for p := range shard.Partition(shard.Partitions) {
		if from != to && int(was[p]) == from && int(now[p]) == to {
			moving.Add(p)
		}
	}
	if from == 0 && to >= before {
		moving.Add(shard.Broadcast)
		moving.Add(shard.Keyless)
	}
	return moving
}
