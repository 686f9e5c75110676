package node

import (
	"fmt"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/journal/retained"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/internal/replica"
)

// The frames between the nodes of a pair. Records and a snapshot's chunks go
// as they are stored, with the journal's kinds.
const (
	kindJoin    block.Kind = 32 // to the peer, from a node that does not lead
	kindDecline block.Kind = 33
	kindAccept  block.Kind = 34
	kindPulse   block.Kind = 35 // from the primary
	kindAck     block.Kind = 36 // from the backup
	kindDigest  block.Kind = 37 // from the primary, at the end of a scan; from the backup, if its own differs
	kindWant    block.Kind = 38 // from a backup that is joining, for a piece of a retained segment
	kindPiece   block.Kind = 39
)

const peerVersion = 1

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

type join struct {
	replica.Offer
	probe bool
}

func (j join) appendTo(b []byte) []byte {
	body := appendMember(wire.AppendUint(nil, peerVersion), j.Member)
	body = wire.AppendUint(wire.AppendString(wire.AppendString(body, j.Cluster), j.Origin), j.Epoch)
	return block.Append(b, kindJoin, wire.AppendBool(wire.AppendBool(j.Last.AppendTo(body), j.Damaged), j.probe))
}

func parseJoin(b block.Block) (join, error) {
	r := readerOf(b)
	if theirs := r.Uint(64); r.Err() == nil && theirs != peerVersion {
		return join{}, fmt.Errorf("the peer speaks replication version %d, and this node version %d", theirs, peerVersion)
	}
	return join{replica.Offer{
		Member: readMember(&r), Cluster: r.Text(), Origin: r.Text(), Epoch: r.Uint(64), Last: journal.ReadPosition(&r), Damaged: r.Bool(),
	}, r.Bool()}, r.Finish()
}

// decline is the answer to a join that is not accepted.
type decline struct {
	leads  bool   // the decliner does
	fatal  bool   // the joiner must stop
	reason string // empty if nothing is amiss
}

func (d decline) appendTo(b []byte) []byte {
	return block.Append(b, kindDecline, wire.AppendString(wire.AppendBool(wire.AppendBool(nil, d.leads), d.fatal), d.reason))
}

func parseDecline(b block.Block) (decline, error) {
	r := readerOf(b)
	return decline{r.Bool(), r.Bool(), r.Text()}, r.Finish()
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
