// Package backup copies a node's data to one file while the node runs, and
// makes a new folder from such a file.
//
// The file is a series of blocks: a header, one snapshot's chunks, the stable
// records that follow it, and an end. Chunks and records are as the journal has them.
//
//	header  "tandem backup", version, the highest epoch that the node had seen, the snapshot's position
//	end     the last record's position, the hash of the state there
package backup

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/journal/block"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

const (
	magic         = "tandem backup"
	formatVersion = 1

	kindHeader block.Kind = 6
	kindEnd    block.Kind = 7
)

// Summary is the state at the end of a backup, or in a restored folder.
type Summary struct {
	Record uint64    `json:"record"`
	Epoch  uint64    `json:"epoch"`
	Time   time.Time `json:"time"`
	Hash   uint64    `json:"hash,string"` // as a node reports it for a snapshot there
	// First is the earliest record whose state can be had too.
	First uint64 `json:"first_record"`
	// LeftOut is how many later records the node had, which were not known to be stable.
	LeftOut uint64 `json:"left_out,omitempty"`
}

func summarise(s *replay.State, first uint64) Summary {
	return Summary{Record: s.Position.Seq, Epoch: s.Position.Epoch, Time: s.Time, Hash: s.Hash(), First: max(first, 1)}
}

type header struct {
	epoch uint64
	base  journal.Position
}

func (h header) encode() []byte {
	body := wire.AppendUint(wire.AppendUint(wire.AppendString(nil, magic), formatVersion), h.epoch)
	return block.Append(nil, kindHeader, h.base.AppendTo(body))
}

var errNotBackup = errors.New("it is not a Tandem backup")

func parseHeader(b block.Block) (header, error) {
	var r wire.Reader
	if r.Reset(b.Body()); b.Kind() != kindHeader || r.Text() != magic {
		return header{}, errNotBackup
	}
	if version := r.Uint(64); version != formatVersion {
		return header{}, fmt.Errorf("%w %d: this program reads version %d", journal.ErrVersion, version, formatVersion)
	}
	return header{r.Uint(63), journal.ReadPosition(&r)}, r.Finish()
}

func (s Summary) encodeEnd() []byte {
	return block.Append(nil, kindEnd, wire.AppendUint(journal.Position{Epoch: s.Epoch, Seq: s.Record}.AppendTo(nil), s.Hash))
}
