package node

import (
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/runtime/internal/ship"
)

// The frames between sites. A call ends with its answer, unless that says that a feed follows.
const (
	kindSiteHello  block.Kind = 48
	kindSiteAnswer block.Kind = 49
	kindSitePlan   block.Kind = 50 // before any bundle
	kindSiteBundle block.Kind = 51 // records, or a snapshot's chunks, in one Zstandard frame
	kindSiteEnd    block.Kind = 52 // of the snapshot; the standby installs it, and calls again
	kindSitePulse  block.Kind = 53
	kindSiteAck    block.Kind = 54 // from the standby
)

const siteVersion = 1

func appendStanding(b []byte, s replica.Standing) []byte {
	b = wire.AppendUint(wire.AppendString(wire.AppendString(b, s.Cluster), s.Origin), s.Epoch)
	return s.Last.AppendTo(wire.AppendBool(wire.AppendBool(b, s.Standby), s.Leads))
}

func readStanding(r *wire.Reader) replica.Standing {
	return replica.Standing{Cluster: r.Text(), Origin: r.Text(), Epoch: r.Uint(64), Standby: r.Bool(), Leads: r.Bool(), Last: journal.ReadPosition(r)}
}

type siteHello struct {
	replica.Standing
	model      string
	wantsFeed  bool
	distrusted bool
	partial    ship.Partial
}

func (h siteHello) appendTo(b []byte) []byte {
	body := wire.AppendString(appendStanding(wire.AppendUint(nil, siteVersion), h.Standing), h.model)
	body = h.partial.Base.AppendTo(wire.AppendBool(wire.AppendBool(body, h.wantsFeed), h.distrusted))
	return block.Append(b, kindSiteHello, wire.AppendUint(wire.AppendUint(body, h.partial.Bytes), uint64(h.partial.Sum)))
}

func parseSiteHello(b block.Block) (siteHello, error) {
	r := readerOf(b)
	if theirs := r.Uint(64); r.Err() == nil && theirs != siteVersion {
		return siteHello{}, fmt.Errorf("the caller speaks site protocol version %d, and this node version %d", theirs, siteVersion)
	}
	return siteHello{
		readStanding(&r), r.Text(), r.Bool(), r.Bool(), ship.Partial{Base: journal.ReadPosition(&r), Bytes: r.Uint(64), Sum: uint32(r.Uint(32))},
	}, r.Finish()
}

type siteAnswer struct {
	replica.Standing
	feeds  bool
	schema string // if it does
}

func (a siteAnswer) appendTo(b []byte) []byte {
	return block.Append(b, kindSiteAnswer, wire.AppendString(wire.AppendBool(appendStanding(nil, a.Standing), a.feeds), a.schema))
}

func parseSiteAnswer(b block.Block) (siteAnswer, error) {
	r := readerOf(b)
	return siteAnswer{readStanding(&r), r.Bool(), r.Text()}, r.Finish()
}

type sitePlan ship.Plan

func (p sitePlan) appendTo(b []byte) []byte {
	body := wire.AppendBool(wire.AppendBool(wire.AppendBool(p.Base.AppendTo(nil), p.Snapshot), p.Resumed), p.Parted)
	return block.Append(b, kindSitePlan, p.Shared.AppendTo(body))
}

func parseSitePlan(b block.Block) (sitePlan, error) {
	r := readerOf(b)
	return sitePlan{Base: journal.ReadPosition(&r), Snapshot: r.Bool(), Resumed: r.Bool(), Parted: r.Bool(), Shared: journal.ReadPosition(&r)}, r.Finish()
}

type sitePulse struct {
	stable uint64
	lag    admin.Lag
	digest digest // of the primary's last snapshot
}

func (p sitePulse) appendTo(b []byte) []byte {
	body := wire.AppendInt(wire.AppendUint(wire.AppendUint(nil, p.stable), p.lag.Records), p.lag.Micros)
	return block.Append(b, kindSitePulse, wire.AppendUint(wire.AppendUint(body, p.digest.seq), p.digest.hash))
}

func parseSitePulse(b block.Block) (sitePulse, error) {
	r := readerOf(b)
	return sitePulse{r.Uint(64), admin.Lag{Records: r.Uint(64), Micros: r.Int(64)}, digest{r.Uint(64), r.Uint(64)}}, r.Finish()
}

type siteAck struct {
	stable uint64    // at the standby site; zero if that is not yet known
	ready  bool      // it could be promoted
	madeAt time.Time // its last record
}

func (a siteAck) appendTo(b []byte) []byte {
	return block.Append(b, kindSiteAck, wire.AppendInt(wire.AppendBool(wire.AppendUint(nil, a.stable), a.ready), a.madeAt.UnixNano()))
}

func parseSiteAck(b block.Block) (siteAck, error) {
	r := readerOf(b)
	return siteAck{r.Uint(64), r.Bool(), time.Unix(0, r.Int(64)).UTC()}, r.Finish()
}
