package node

import (
	"time"

	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/session"
)

// This file decides whether a leader takes work. Work that is not taken stays in its
// connection, and TCP pushes back on its sender.

// isHeld reports whether an operator's order needs the log to stand still.
func (p *primary) isHeld() bool {
	return p.cut.active() || p.node.site != nil && p.node.site.Changing()
}

// pipelineHasRoom reports whether another record may be made or relayed. Too many may
// be waiting to become stable, or too many bytes for the disk or the backup.
func (l *leader) pipelineHasRoom() bool {
	n := l.node
	return l.unstableRecords() < n.env.Limits.WindowRecords && !n.storage.Backlogged() && !l.sender.Backlogged()
}

func (l *leader) unstableRecords() uint64 {
	return l.node.engine.Last().Seq - max(l.node.replica.Stable(), l.ledFrom)
}

// watchDisk notes when the disk last had room, so that a leader whose disk has stalled can hand over.
func (l *leader) watchDisk() {
	if !l.node.storage.Backlogged() {
		l.diskRoomAt = l.node.env.Now()
	}
}

// admission decides whose work the next batch takes. Clients wait as soon as an outbox
// outgrows memory. Other apps wait only when it is full, because they may be
// its readers: apps in a cycle then drain each other instead of deadlocking.
func (p *primary) admission() session.Admission {
	p.outboxes.measure(p.node.engine.Channels.All(), p.node.env)
	switch {
	case p.leader.handover != nil:
		return session.AdmitNobody
	case p.outboxes.full:
		return session.AdmitOperators
	case p.outboxes.channel != "":
		return session.AdmitApps
	}
	return session.AdmitClients
}

// outboxPressure says which outbox, if any, holds work back.
type outboxPressure struct {
	channel  string
	full     bool // and not only out of memory
	reportAt time.Duration
}

// measure finds that outbox, and logs it now and then. Unread dead letters hold nobody back until theirs is full.
func (o *outboxPressure) measure(channels []*engine.Channel, e *env.Env) {
	o.channel = ""
	o.full = false
	for _, c := range channels {
		if c.Outbox.Full() || !o.full && c.Outbox.Spilling() && !c.IsDeadLetters() {
			o.channel = c.Name
			o.full = c.Outbox.Full()
		}
	}
	if o.channel == "" {
		o.reportAt = e.Now() + env.FirstReport
	}
	if e.Now() < o.reportAt {
		return
	}
	o.reportAt = e.Now() + env.ReportInterval
	if o.full {
		e.Log.Error("an outbox is full: no message is taken until its channel is read", "channel", o.channel, "limit_bytes", e.Limits.OutboxBytes)
	} else {
		e.Log.Warn("an outbox has outgrown memory: senders wait until its channel is read", "channel", o.channel, "limit_bytes", e.Limits.OutboxMemoryBytes)
	}
}
