// Package cut is what the backup of a whole system and each primary say to each
// other, over the primary's admin port.
//
//  1. Describe: each primary says what it is a part of.
//  2. Hold: each stops making records, and names its last. That is its cut.
//  3. Release, once all have answered: each confirms that its hold has lasted,
//     goes on, and answers when a later record is stable.
//  4. Journal: each sends its latest snapshot before the cut, and the records up to the cut.
//
// Between the last hold and the first release, no part runs a handler. So a
// message that one part had handled at its cut was sent before the sender's
// cut, and a message that a sender had dropped as acked was handled before the
// receiver's cut. The stable record of step 3 proves that no other node had
// taken over meanwhile, and that no failover can undo the cut.
//
// No clock is trusted. A lease only ends the hold of a command that has died.
package cut

import (
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/move"
)

// Lease is the longest that a hold lasts.
const Lease = 2 * time.Second

// The paths of the steps. Each takes a POST of a Request as JSON, and needs the scopes admin and read.
const (
	DescribePath = "/backup/v1/describe"
	HoldPath     = "/backup/v1/hold"
	ReleasePath  = "/backup/v1/release"
	JournalPath  = "/backup/v1/journal"
)

// Request is the body of a step.
type Request struct {
	// Hold is random, and the same in a hold and its release.
	Hold string `json:"hold,omitempty"`
	// Cut is the last record that the journal step is to send.
	Cut journal.Position `json:"cut,omitzero"`
}

// Part is a primary's answer to Describe and to Hold.
type Part struct {
	Pair     string           `json:"pair"`
	Model    string           `json:"model"`
	Cluster  string           `json:"cluster"`
	Standing move.Standing    `json:"standing"`
	Last     journal.Position `json:"last"`
	Feeds    []Feed           `json:"feeds,omitempty"`
	// Broadcasts is the same on shards that have handled the same broadcasts.
	Broadcasts uint64 `json:"broadcasts,omitempty"`
	// Retains says that the app has retained segments.
	Retains bool `json:"retains,omitempty"`
}

// Feed is a part's subscription to one shard of another app.
type Feed struct {
	Channel   string   `json:"channel"`
	Addresses []string `json:"addresses"`
	Cluster   string   `json:"cluster,omitempty"` // empty until the upstream has answered
}
