package node

import (
	"fmt"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
	"github.com/tandem-platform/tandem/transport/frame"
)

// The frames between the nodes of a pair. Records and a snapshot's chunks go
// as they are stored, with the journal's kinds.
const (
	kindJoin    block.Kind = 32 // the first frame to another node
	kindDecline block.Kind = 33
	kindAccept  block.Kind = 34
	kindPulse   block.Kind = 35 // from the primary
	kindAck     block.Kind = 36 // from the backup
	kindDigest  block.Kind = 37 // from the primary, at the end of a scan; from the backup, if its own differs
	kindWant    block.Kind = 38 // from a backup that is joining, for a piece of a retained segment
	kindPiece   block.Kind = 39
)

const peerVersion = 2

// upgradeStep is for a pair whose nodes speak different versions.
const upgradeStep = "these versions cannot be a pair: stop the node that has the older, and start it with the newer program"

func readerOf(b block.Block) (r wire.Reader) {
	r.Reset(b.Body())
	return r
}

func appendMember(b []byte, m register.Member) []byte {
	return wire.AppendString(wire.AppendString(b, m.Folder), m.Incarnation)
}

func readMember(r *wire.Reader) register.Member {
	return register.Member{Folder: r.Text(), Incarnation: r.Text()}
}

func appendHoldings(b []byte, h replica.Holdings) []byte {
	b = appendMember(b, h.Member)
	b = wire.AppendString(b, h.Cluster)
	b = wire.AppendString(b, h.Origin)
	b = h.Last.AppendTo(b)
	for _, number := range [...]uint64{h.Epoch, h.Reached, h.Released} {
		b = wire.AppendUint(b, number)
	}
	for _, flag := range [...]bool{h.Leads, h.Lone, h.Damaged, h.Stale} {
		b = wire.AppendBool(b, flag)
	}
	b = wire.AppendArray(b, len(h.History))
	for _, t := range h.History {
		b = wire.AppendString(wire.AppendUint(b, t.Epoch), t.Leader)
		b = wire.AppendBool(wire.AppendUint(b, t.After), t.Vouched)
	}
	return b
}

func readHoldings(r *wire.Reader) replica.Holdings {
	h := replica.Holdings{
		Member: readMember(r), Cluster: r.Text(), Origin: r.Text(), Last: journal.ReadPosition(r),
		Epoch: r.Uint(64), Reached: r.Uint(64), Released: r.Uint(64),
		Leads: r.Bool(), Lone: r.Bool(), Damaged: r.Bool(), Stale: r.Bool(),
	}
	count := r.Array()
	if count > replica.MaxTenures {
		r.Fail(fmt.Errorf("a history of %d tenures is over the limit of %d", count, replica.MaxTenures))
		return h
	}
	for range count {
		h.History = append(h.History, replica.Tenure{Epoch: r.Uint(64), Leader: r.Text(), After: r.Uint(64), Vouched: r.Bool()})
	}
	return h
}

type join replica.Offer

func (j join) appendTo(b []byte) []byte {
	body := appendHoldings(wire.AppendUint(nil, peerVersion), j.Holdings)
	return block.Append(b, kindJoin, wire.AppendString(body, j.Follows))
}

func parseJoin(b block.Block) (join, error) {
	r := readerOf(b)
	if theirs := r.Uint(64); r.Err() == nil && theirs != peerVersion {
		return join{}, fmt.Errorf("the caller speaks replication version %d, and the node that it called version %d; %s", theirs, peerVersion, upgradeStep)
	}
	return join{Holdings: readHoldings(&r), Follows: r.Text()}, r.Finish()
}

// decline is the answer to a join that is not accepted.
type decline replica.Holdings

func (d decline) appendTo(b []byte) []byte {
	return block.Append(b, kindDecline, appendHoldings(nil, replica.Holdings(d)))
}

func parseDecline(b block.Block) (replica.Holdings, error) {
	if b.Kind() != kindDecline {
		return replica.Holdings{}, frame.Unexpected(b)
	}
	r := readerOf(b)
	return readHoldings(&r), r.Finish()
}

// accept starts a feed: the records after base and, if seed is set, the state at base.
type accept struct {
	primary register.Member
	epoch   uint64
	schema  string
	seed    bool
	base    journal.Position
}

func (a accept) appendTo(b []byte) []byte {
	body := wire.AppendString(wire.AppendUint(appendMember(nil, a.primary), a.epoch), a.schema)
	return block.Append(b, kindAccept, a.base.AppendTo(wire.AppendBool(body, a.seed)))
}

func parseAccept(b block.Block) (accept, error) {
	r := readerOf(b)
	return accept{readMember(&r), r.Uint(64), r.Text(), r.Bool(), journal.ReadPosition(&r)}, r.Finish()
}

type pulse struct {
	epoch        uint64
	waitsForSync bool
	stable       uint64
}

func (p pulse) appendTo(b []byte) []byte {
	start := len(b)
	b = wire.AppendUint(wire.AppendBool(wire.AppendUint(block.Begin(b, kindPulse), p.epoch), p.waitsForSync), p.stable)
	block.Seal(b[start:])
	return b
}

func parsePulse(b block.Block) (pulse, error) {
	r := readerOf(b)
	return pulse{r.Uint(64), r.Bool(), r.Uint(64)}, r.Finish()
}

type ack struct {
	replica.Progress
	installed bool
}

func (a ack) appendTo(b []byte) []byte {
	start := len(b)
	b = wire.AppendUint(wire.AppendUint(wire.AppendUint(block.Begin(b, kindAck), a.Held), a.Written), a.Synced)
	b = wire.AppendBool(b, a.installed)
	block.Seal(b[start:])
	return b
}

func parseAck(b block.Block) (ack, error) {
	r := readerOf(b)
	return ack{replica.Progress{Held: r.Uint(64), Written: r.Uint(64), Synced: r.Uint(64)}, r.Bool()}, r.Finish()
}

// digest is the hash of the state just after a record.
type digest struct{ seq, hash uint64 }

func (d digest) appendTo(b []byte) []byte {
	return block.Append(b, kindDigest, wire.AppendUint(wire.AppendUint(nil, d.seq), d.hash))
}

func parseDigest(b block.Block) (digest, error) {
	r := readerOf(b)
	return digest{r.Uint(64), r.Uint(64)}, r.Finish()
}

// piece is a part of a retained segment.
type piece struct {
	id           retained.ID
	offset, size int64
}

// appendTo appends a want or, with the bytes, its answer. That has none if the file cannot be read.
func (p piece) appendTo(b []byte, kind block.Kind, data []byte) []byte {
	start := len(b)
	b = wire.AppendBytes(wire.AppendInt(wire.AppendInt(p.id.AppendTo(block.Begin(b, kind)), p.offset), p.size), data)
	block.Seal(b[start:])
	return b
}

func parsePiece(b block.Block) (p piece, data []byte, err error) {
	r := readerOf(b)
	return piece{retained.ReadID(&r), r.Int(64), r.Int(64)}, r.Raw(), r.Finish()
}
