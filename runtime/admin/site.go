package admin

import (
	"context"
	"net/http"
	"time"
)

// Site is the state of replication between a node's site and the other site. Only the leading node of
// each site has a link to the other site, and so only that node reports a lag.
type Site struct {
	Standby bool   `json:"standby"` // this site follows the other
	Term    uint64 `json:"term"`    // rises with each change of the primary site
	Linked  bool   `json:"linked"`
	Copying bool   `json:"copying"` // the standby is being sent a snapshot

	// Lag counts the records that are stable at the primary site and not yet at the standby. A
	// standby that is cut off reports the last lag that it was told, plus the time since then.
	Lag Lag `json:"lag"`

	RecordTime time.Time `json:"record_time,omitzero"` // when this node's last record was made

	// What this node has sent to a standby since it loaded its state.
	SentBytes     uint64 `json:"sent_bytes"`
	UnpackedBytes uint64 `json:"unpacked_bytes"` // SentBytes before compression

	SetAside []string `json:"set_aside,omitempty"` // folders of records that the other site never had, each named FIRST-LAST.EPOCH
	Trouble  string   `json:"trouble,omitempty"`
}

// Promotion is how far a standby site had got when it was promoted. Whatever
// the other site acked after Record is not in its state.
type Promotion struct {
	Record     uint64    `json:"record"`
	RecordTime time.Time `json:"record_time"`

	// The other site's last stable record, as it last told this node, and how long
	// ago that was. Both are zero if it never has.
	TheirRecord    uint64 `json:"their_record"`
	SilenceSeconds int64  `json:"silence_s"`
}

// PromoteSite makes the node's site the primary site, without the other site's consent. It is for
// disaster recovery, and loses the records that the standby had not received. The node must be the
// leader of a standby site that no longer hears the primary site.
func (n Node) PromoteSite(ctx context.Context) (Promotion, error) {
	return fetch[Promotion](ctx, n, http.MethodPost, "/site/promote")
}

// SwitchSite makes the primary site and the standby site trade roles, and loses nothing. The node must
// be the primary. SwitchSite returns once that node has stepped down; the other site takes over when it
// hears of that.
func (n Node) SwitchSite(ctx context.Context) error { return n.order(ctx, "/site/switch") }
