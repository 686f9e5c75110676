package node

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/transport/frame"
)

// A restored cluster is either a replacement or a copy, and the same flags may
// start both. A copy that acked a live app's messages would take them from its
// original. So, short of --take-over, a subscription must be claimed before it is read.
//
// A part of a restored system claims only an upstream from the same restore.
// Until then its hello is pinned, so any other turns it away untouched.
//
// The backup of one folder names no other cluster. Such a restore never dials
// the old addresses of its own app, gives up a channel that has another reader,
// and claims one that has none both before and after a probation.
//
// The decisions are replicated, so a copy stays out while its original restarts.

// probation outlasts a failover, during which a live channel has no reader.
const probation = 2 * time.Second

// These are in the refusals on which a restored cluster acts.
const (
	beingRead    = "is being read by"
	otherCluster = "this node is of another cluster than the client wants"
)

// These say why a restored cluster holds back.
const (
	hadReader  = "the channel had another reader, which may be the app that was backed up"
	notSibling = "this upstream is not from the same restore"
	oldAddress = "the app that was backed up had a shard at that address"
)

// subscription names an upstream by its flag, so that other addresses get a new decision.
func (n *Node) subscription(u *upstream) string {
	configured := n.config.Upstreams[u.origin]
	return configured.Channel + ":" + configured.Group + "=" + strings.Join(configured.Addresses, ",")
}

// pin returns the cluster to name in a hello to an upstream, or "".
func (n *Node) pin(u *upstream) string {
	origin := n.engine.Origin()
	if origin.MayBeCopy() && origin.IsSystem() && !origin.Claims[n.subscription(u)] {
		return origin.Cluster
	}
	return ""
}

// fitsPin reports whether a primary may welcome a hello that names a cluster, or none.
func (n *Node) fitsPin(cluster string) bool {
	return cluster == "" || cluster == n.replica.Register().Cluster || n.engine.Origin().IsSibling(cluster)
}

// claim returns why an upstream that has welcomed this node must not be read, or nil.
func (n *Node) claim(u *upstream, cluster string) error {
	origin := n.engine.Origin()
	switch {
	case !origin.MayBeCopy():
		return nil
	case !origin.IsSystem():
		return n.claimAfterProbation(u)
	case origin.IsOriginal(cluster):
		return n.leaveToOriginal(u, notSibling)
	}
	// The claim is of the whole subscription, so it covers the shards that a reshard may add.
	n.engine.SetClaim(n.subscription(u), true)
	return nil
}

func (n *Node) claimAfterProbation(u *upstream) error {
	subscription := n.subscription(u)
	granted, decided := n.engine.Origin().Claims[subscription]
	if granted {
		return nil
	}
	if decided {
		return n.leaveToOriginal(u, hadReader)
	}
	if u.probationEnd == 0 {
		u.probationEnd = n.now + probation
	}
	if n.now < u.probationEnd {
		return &frame.Refusal{Final: true, Reason: "this restored app is making sure that its original no longer reads the channel"}
	}
	n.engine.SetClaim(subscription, true)
	return nil
}

// noticeRefusal acts on an upstream's refusal of an unclaimed subscription. It returns the error to report.
func (n *Node) noticeRefusal(u *upstream, err error) error {
	origin := n.engine.Origin()
	if !origin.MayBeCopy() || origin.Claims[n.subscription(u)] {
		return err
	}
	switch {
	case strings.Contains(err.Error(), otherCluster):
		return n.leaveToOriginal(u, notSibling)
	case strings.Contains(err.Error(), beingRead) && !origin.IsSystem():
		n.engine.SetClaim(n.subscription(u), false)
		return n.leaveToOriginal(u, hadReader)
	}
	return err
}

// staysAway returns why an upstream is not even dialled, or nil. A part of a
// restored system goes on dialling, since its sibling may yet start there.
func (n *Node) staysAway(u *upstream) error {
	origin := n.engine.Origin()
	if !origin.MayBeCopy() || origin.IsSystem() {
		return nil
	}
	granted, decided := origin.Claims[n.subscription(u)]
	switch {
	case granted:
		return nil
	case decided:
		return n.leaveToOriginal(u, hadReader)
	case slices.ContainsFunc(u.Addresses, n.engine.HasLeft):
		return n.leaveToOriginal(u, oldAddress)
	}
	return nil
}

// leaveToOriginal returns the refusal to read an upstream, and logs the first at once.
func (n *Node) leaveToOriginal(u *upstream, why string) error {
	const format = "this app was restored from a backup, and leaves the messages to its original: %s. " +
		"Correct --subscribe; or, if the original is gone for good, start with --take-over=%s"
	reason := fmt.Sprintf(format, why, n.engine.Origin().Cluster)
	if !u.heldBack {
		u.heldBack = true
		n.log.Warn(reason, "channel", u.Channel)
	}
	return &frame.Refusal{Final: true, Reason: reason}
}
