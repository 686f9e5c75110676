package peer

import (
	"fmt"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/poison"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// KindJoin is the kind of the first frame that a node sends to its peer.
const KindJoin block.Kind = 32

// The other frames between the nodes of a pair. Records and a snapshot's chunks go
// as they are stored, with the journal's kinds.
const (
	kindDecline   block.Kind = 33
	kindAccept    block.Kind = 34
	kindHeartbeat block.Kind = 35 // from the primary
	kindAck       block.Kind = 36 // from the backup
	kindDigest    block.Kind = 37 // from the primary, at the end of a scan; from the backup, if its own differs
	kindWant      block.Kind = 38 // from either node, for a piece of a retained segment
	kindPiece     block.Kind = 39
	kindReport    block.Kind = 40 // from the backup, as its heartbeat
)

const version = 2

// upgradeStep is for a pair whose nodes speak different versions.
const upgradeStep = "these versions cannot be a pair: stop the node that has the older, and start it with the newer program"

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
	b = wire.AppendInt(b, h.Started)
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
	return poison.AppendDeaths(b, h.Deaths)
}

func readHoldings(r *wire.Reader) replica.Holdings {
	h := replica.Holdings{
		Member: readMember(r), Cluster: r.Text(), Origin: r.Text(), Last: journal.ReadPosition(r), Started: r.Int(64),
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
	h.Deaths = poison.ReadDeaths(r)
	return h
}

type join replica.Offer

func (j join) appendTo(b []byte) []byte {
	body := appendHoldings(wire.AppendUint(nil, version), j.Holdings)
	body = wire.AppendBool(wire.AppendString(body, j.Follows), j.Unsound)
	body = wire.AppendBool(body, j.Transfer != nil)
	if j.Transfer != nil {
		body = wire.AppendUint(wire.AppendUint(body, j.Transfer.Base), j.Transfer.ChunkBytes)
	}
	return block.Append(b, KindJoin, body)
}

// ParseOffer reads a frame of KindJoin.
func ParseOffer(b block.Block) (replica.Offer, error) {
	r := wire.NewReader(b.Body())
	theirs := r.Uint(64)
	if r.Err() == nil && theirs != version {
		return replica.Offer{}, fmt.Errorf("the caller speaks replication version %d, and the node that it called version %d; %s", theirs, version, upgradeStep)
	}
	offer := replica.Offer{Holdings: readHoldings(r), Follows: r.Text(), Unsound: r.Bool()}
	if r.Bool() {
		offer.Transfer = &replica.PartialTransfer{Base: r.Uint(64), ChunkBytes: r.Uint(64)}
	}
	return offer, r.Finish()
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
	r := wire.NewReader(b.Body())
	return readHoldings(r), r.Finish()
}

// accept answers a join that is accepted. The records after base follow and, if transfer is set, the state at base.
type accept struct {
	primary  register.Member
	epoch    uint64
	schema   string
	transfer bool
	base     journal.Position
}

func (a accept) appendTo(b []byte) []byte {
	body := wire.AppendString(wire.AppendUint(appendMember(nil, a.primary), a.epoch), a.schema)
	return block.Append(b, kindAccept, a.base.AppendTo(wire.AppendBool(body, a.transfer)))
}

func parseAccept(b block.Block) (accept, error) {
	r := wire.NewReader(b.Body())
	return accept{readMember(r), r.Uint(64), r.Text(), r.Bool(), journal.ReadPosition(r)}, r.Finish()
}

type heartbeat struct {
	epoch        uint64
	waitsForSync bool
	stable       uint64
}

func (h heartbeat) appendTo(b []byte) []byte {
	start := len(b)
	b = wire.AppendUint(wire.AppendBool(wire.AppendUint(block.Begin(b, kindHeartbeat), h.epoch), h.waitsForSync), h.stable)
	block.Seal(b[start:])
	return b
}

func parseHeartbeat(b block.Block) (heartbeat, error) {
	r := wire.NewReader(b.Body())
	return heartbeat{r.Uint(64), r.Bool(), r.Uint(64)}, r.Finish()
}

type ack struct {
	replica.Progress
	sound bool // it has a whole state on disk, with nothing to copy or repair
}

func (a ack) appendTo(b []byte) []byte {
	start := len(b)
	b = wire.AppendUint(wire.AppendUint(wire.AppendUint(block.Begin(b, kindAck), a.Held), a.Written), a.Synced)
	b = wire.AppendBool(b, a.sound)
	block.Seal(b[start:])
	return b
}

func parseAck(b block.Block) (ack, error) {
	r := wire.NewReader(b.Body())
	return ack{replica.Progress{Held: r.Uint(64), Written: r.Uint(64), Synced: r.Uint(64)}, r.Bool()}, r.Finish()
}

// report says how a backup is getting on with all that is not records.
type report struct {
	linkBytes  uint64 // that it has read
	installing bool   // it has yet to store a state transfer
	chunkBytes uint64 // of that
}

func (r report) appendTo(b []byte) []byte {
	start := len(b)
	b = wire.AppendUint(block.Begin(b, kindReport), r.linkBytes)
	b = wire.AppendUint(wire.AppendBool(b, r.installing), r.chunkBytes)
	block.Seal(b[start:])
	return b
}

func parseReport(b block.Block) (report, error) {
	r := wire.NewReader(b.Body())
	return report{r.Uint(64), r.Bool(), r.Uint(64)}, r.Finish()
}

type digest replica.Digest

func (d digest) appendTo(b []byte) []byte {
	return block.Append(b, kindDigest, wire.AppendUint(wire.AppendUint(nil, d.Seq), d.Hash))
}

func parseDigest(b block.Block) (digest, error) {
	r := wire.NewReader(b.Body())
	return digest{r.Uint(64), r.Uint(64)}, r.Finish()
}

// appendPiece appends a want or, with the bytes, its answer. An answer has no bytes if the file cannot be read.
func appendPiece(b []byte, kind block.Kind, p retained.Piece, data []byte) []byte {
	start := len(b)
	b = p.ID.AppendTo(block.Begin(b, kind))
	b = wire.AppendInt(wire.AppendInt(b, p.Offset), p.Size)
	b = wire.AppendUint(wire.AppendInt(b, p.Block), p.Record)
	b = wire.AppendBytes(b, data)
	block.Seal(b[start:])
	return b
}

func parsePiece(b block.Block) (p retained.Piece, data []byte, err error) {
	r := wire.NewReader(b.Body())
	return retained.Piece{ID: retained.ReadID(r), Offset: r.Int(64), Size: r.Int(64), Block: r.Int(64), Record: r.Uint(64)}, r.Raw(), r.Finish()
}
