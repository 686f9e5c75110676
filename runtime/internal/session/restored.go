package session

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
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
func (u *upstream) subscription() string {
	configured := u.server.config.Upstreams[u.configured]
	return configured.Channel + ":" + configured.Group + "=" + strings.Join(configured.Addresses, ",")
}

// pin returns the cluster to name in a hello to an upstream, or "".
func (u *upstream) pin() string {
	origin := &u.engine.Origin
	if origin.MayBeCopy() && origin.IsSystem() && !origin.Claims[u.subscription()] {
		return origin.Cluster
	}
	return ""
}

// claim returns why an upstream that has welcomed this node must not be read, or nil.
func (u *upstream) claim(cluster string) error {
	origin := &u.engine.Origin
	switch {
	case !origin.MayBeCopy():
		return nil
	case !origin.IsSystem():
		return u.claimAfterProbation()
	case origin.IsOriginal(cluster):
		return u.leaveToOriginal(notSibling)
	}
	// The claim is of the whole subscription, so it covers the shards that a reshard may add.
	u.engine.Origin.SetClaim(u.subscription(), true)
	return nil
}

func (u *upstream) claimAfterProbation() error {
	subscription := u.subscription()
	granted, decided := u.engine.Origin.Claims[subscription]
	if granted {
		return nil
	}
	if decided {
		return u.leaveToOriginal(hadReader)
	}
	if u.probationEnd == 0 {
		u.probationEnd = u.env.Now() + probation
	}
	if u.env.Now() < u.probationEnd {
		return &frame.Refusal{Final: true, Reason: "this restored app is making sure that its original no longer reads the channel"}
	}
	u.engine.Origin.SetClaim(subscription, true)
	return nil
}

// noticeRefusal acts on an upstream's refusal of an unclaimed subscription. It returns the error to report.
func (u *upstream) noticeRefusal(err error) error {
	origin := &u.engine.Origin
	if !origin.MayBeCopy() || origin.Claims[u.subscription()] {
		return err
	}
	switch {
	case strings.Contains(err.Error(), otherCluster):
		return u.leaveToOriginal(notSibling)
	case strings.Contains(err.Error(), beingRead) && !origin.IsSystem():
		u.engine.Origin.SetClaim(u.subscription(), false)
		return u.leaveToOriginal(hadReader)
	}
	return err
}

// staysAway returns why an upstream is not even dialled, or nil. A part of a
// restored system goes on dialling, since its sibling may yet start there.
func (u *upstream) staysAway() error {
	origin := &u.engine.Origin
	if !origin.MayBeCopy() || origin.IsSystem() {
		return nil
	}
	granted, decided := origin.Claims[u.subscription()]
	switch {
	case granted:
		return nil
	case decided:
		return u.leaveToOriginal(hadReader)
	case slices.ContainsFunc(u.Addresses, u.engine.Origin.HasLeft):
		return u.leaveToOriginal(oldAddress)
	}
	return nil
}

// leaveToOriginal returns the refusal to read an upstream, and logs the first at once.
func (u *upstream) leaveToOriginal(why string) error {
	const format = "this app was restored from a backup, and leaves the messages to its original: %s. " +
		"Correct --subscribe; or, if the original is gone for good, start with --take-over=%s"
	reason := fmt.Sprintf(format, why, u.engine.Origin.Cluster)
	if !u.heldBack {
		u.heldBack = true
		u.env.Log.Warn(reason, "channel", u.Channel)
	}
	return &frame.Refusal{Final: true, Reason: reason}
}
