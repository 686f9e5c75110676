package site

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
)

// KindHello is the kind of the first frame that a node sends to the other site.
const KindHello block.Kind = 48

// The other frames between sites. A call ends with its answer, unless that says that records follow.
const (
	kindAnswer    block.Kind = 49
	kindPlan      block.Kind = 50 // before any bundle
	kindBundle    block.Kind = 51 // records, or a snapshot's chunks, in one Zstandard frame
	kindEnd       block.Kind = 52 // of the snapshot; the standby installs it, and calls again
	kindHeartbeat block.Kind = 53
	kindAck       block.Kind = 54 // from the standby
)

const version = 1

func appendSiteState(b []byte, s replica.SiteState) []byte {
	b = wire.AppendUint(wire.AppendString(wire.AppendString(b, s.Cluster), s.Origin), s.Epoch)
	return s.Last.AppendTo(wire.AppendBool(wire.AppendBool(b, s.Standby), s.Leads))
}

func readSiteState(r *wire.Reader) replica.SiteState {
	return replica.SiteState{Cluster: r.Text(), Origin: r.Text(), Epoch: r.Uint(64), Standby: r.Bool(), Leads: r.Bool(), Last: journal.ReadPosition(r)}
}

type hello struct {
	replica.SiteState
	model        string
	wantsRecords bool
	distrusted   bool
	partial      ship.Partial
}

func (h hello) appendTo(b []byte) []byte {
	body := wire.AppendString(appendSiteState(wire.AppendUint(nil, version), h.SiteState), h.model)
	body = h.partial.Base.AppendTo(wire.AppendBool(wire.AppendBool(body, h.wantsRecords), h.distrusted))
	return block.Append(b, KindHello, wire.AppendUint(wire.AppendUint(body, h.partial.Bytes), uint64(h.partial.Sum)))
}

func parseHello(b block.Block) (hello, error) {
	r := wire.NewReader(b.Body())
	theirs := r.Uint(64)
	if r.Err() == nil && theirs != version {
		return hello{}, fmt.Errorf("the caller speaks site protocol version %d, and this node version %d", theirs, version)
	}
	return hello{
		readSiteState(r), r.Text(), r.Bool(), r.Bool(), ship.Partial{Base: journal.ReadPosition(r), Bytes: r.Uint(64), Sum: uint32(r.Uint(32))},
	}, r.Finish()
}

type answer struct {
	replica.SiteState
	ships  bool
	schema string // if it does
}

func (a answer) appendTo(b []byte) []byte {
	return block.Append(b, kindAnswer, wire.AppendString(wire.AppendBool(appendSiteState(nil, a.SiteState), a.ships), a.schema))
}

func parseAnswer(b block.Block) (answer, error) {
	r := wire.NewReader(b.Body())
	return answer{readSiteState(r), r.Bool(), r.Text()}, r.Finish()
}

type plan ship.Plan

func (p plan) appendTo(b []byte) []byte {
	body := wire.AppendBool(wire.AppendBool(wire.AppendBool(p.Base.AppendTo(nil), p.Snapshot), p.Resumed), p.Parted)
	return block.Append(b, kindPlan, p.Shared.AppendTo(body))
}

func parsePlan(b block.Block) (plan, error) {
	r := wire.NewReader(b.Body())
	return plan{Base: journal.ReadPosition(r), Snapshot: r.Bool(), Resumed: r.Bool(), Parted: r.Bool(), Shared: journal.ReadPosition(r)}, r.Finish()
}

type heartbeat struct {
	stable uint64
	lag    admin.Lag
	digest replica.Digest // of the primary's last snapshot
}

func (h heartbeat) appendTo(b []byte) []byte {
	body := wire.AppendInt(wire.AppendUint(wire.AppendUint(nil, h.stable), h.lag.Records), h.lag.Micros)
	return block.Append(b, kindHeartbeat, wire.AppendUint(wire.AppendUint(body, h.digest.Seq), h.digest.Hash))
}

func parseHeartbeat(b block.Block) (heartbeat, error) {
	r := wire.NewReader(b.Body())
	return heartbeat{r.Uint(64), admin.Lag{Records: r.Uint(64), Micros: r.Int(64)}, replica.Digest{Seq: r.Uint(64), Hash: r.Uint(64)}}, r.Finish()
}

type ack struct {
	stable uint64    // at the standby site; zero if that is not yet known
	ready  bool      // it could be promoted
	madeAt time.Time // its last record
}

func (a ack) appendTo(b []byte) []byte {
	return block.Append(b, kindAck, wire.AppendInt(wire.AppendBool(wire.AppendUint(nil, a.stable), a.ready), a.madeAt.UnixNano()))
}

func parseAck(b block.Block) (ack, error) {
	r := wire.NewReader(b.Body())
	return ack{r.Uint(64), r.Bool(), time.Unix(0, r.Int(64)).UTC()}, r.Finish()
}
