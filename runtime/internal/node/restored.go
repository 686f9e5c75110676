package node

import (
	"fmt"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/transport/frame"
)

// A restored cluster is either a replacement or a copy, and the same flags may
// start both. A copy that acked a live app's messages would take them from its
// original. So each subscription must be claimed before it is read:
//
//   - An upstream from the same restore is claimed at once.
//   - An upstream that was itself in the backup is given up.
//   - A channel that has another reader is given up, since that may be the original.
//   - Any other is claimed if it has no reader both before and after a probation.
//
// The decisions are replicated, so a copy stays out while its original restarts.

// probation outlasts a failover, during which a live channel has no reader.
const probation = 2 * time.Second

// beingRead is in every refusal of a subscriber whose place another has.
const beingRead = "is being read by"

// subscription names an upstream by its flag, so that other addresses get a new decision.
func (n *Node) subscription(u *upstream) string {
	configured := n.config.Upstreams[u.origin]
	return configured.Channel + ":" + configured.Group + "=" + strings.Join(configured.Addresses, ",")
}

// needsClaims reports whether the cluster was restored, and may be a copy.
func (n *Node) needsClaims() bool {
	origin := n.engine.Origin()
	return origin.Cluster != "" && !origin.TookOver
}

// claim returns why an upstream that has welcomed this node must not be read, or nil.
func (n *Node) claim(u *upstream, cluster string) error {
	if !n.needsClaims() {
		return nil
	}
	origin := n.engine.Origin()
	subscription := n.subscription(u)
	granted, decided := origin.Claims[subscription]
	switch {
	case origin.IsOriginal(cluster):
		n.engine.SetClaim(subscription, false)
		return n.leaveToOriginal("this upstream is the one that was backed up, not the one that was restored")
	case granted, origin.IsSibling(cluster):
	case decided:
		return n.leaveToOriginal(hadReader)
	case u.probationEnd == 0 || n.now < u.probationEnd:
		if u.probationEnd == 0 {
			u.probationEnd = n.now + probation
		}
		return &frame.Refusal{Final: true, Reason: "this restored app is making sure that its original no longer reads the channel"}
	}
	n.engine.SetClaim(subscription, true)
	return nil
}

const hadReader = "the channel had another reader, which may be the app that was backed up"

// noticeReader gives up an undecided subscription if err says that another has
// it. It returns the error to report.
func (n *Node) noticeReader(u *upstream, err error) error {
	if !n.needsClaims() || !strings.Contains(err.Error(), beingRead) {
		return err
	}
	subscription := n.subscription(u)
	if n.engine.Origin().Claims[subscription] {
		return err
	}
	n.engine.SetClaim(subscription, false)
	return n.leaveToOriginal(hadReader)
}

// staysAway returns why an upstream is not even dialled, or nil. A part of a
// restored system goes on dialling, since its sibling may yet start there.
func (n *Node) staysAway(u *upstream) error {
	origin := n.engine.Origin()
	if !n.needsClaims() || len(origin.Successors) > 0 {
		return nil
	}
	granted, decided := origin.Claims[n.subscription(u)]
	if granted || !decided {
		return nil
	}
	return n.leaveToOriginal(hadReader)
}

func (n *Node) leaveToOriginal(why string) error {
	const format = "this app was restored from a backup, and leaves the messages to its original: %s. " +
		"Correct --subscribe; or, if the original is gone for good, start with --take-over=%s"
	return &frame.Refusal{Final: true, Reason: fmt.Sprintf(format, why, n.engine.Origin().Cluster)}
}
