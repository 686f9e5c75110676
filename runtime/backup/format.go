// Package backup copies a node's data to one file while the node runs, and
// makes a new folder from such a file.
//
// The file is a series of blocks: a header; for each snapshot its start, its
// chunks and the stable records that follow it; and an end. Chunks and records
// are as the journal has them.
//
//	header  "tandem backup", the version, the highest epoch that the node had seen
//	start   the position of the record that the snapshot follows
//	end     the last record's position, the hash of the state there, the XXH64 of all before this block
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
	kindStart  block.Kind = 7
	kindEnd    block.Kind = 8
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

func encodeHeader(epoch uint64) []byte {
	return block.Append(nil, kindHeader, wire.AppendUint(wire.AppendUint(wire.AppendString(nil, magic), formatVersion), epoch))
}

var errNotBackup = errors.New("it is not a Tandem backup")

func parseHeader(b block.Block) (epoch uint64, err error) {
	var r wire.Reader
	if r.Reset(b.Body()); b.Kind() != kindHeader || r.Text() != magic {
		return 0, errNotBackup
	}
	if version := r.Uint(64); version != formatVersion {
		return 0, fmt.Errorf("%w %d: this program reads version %d", journal.ErrVersion, version, formatVersion)
	}
	return r.Uint(63), r.Finish()
}

func encodeStart(at journal.Position) []byte { return block.Append(nil, kindStart, at.AppendTo(nil)) }

func parseStart(b block.Block) (journal.Position, error) {
	var r wire.Reader
	if r.Reset(b.Body()); b.Kind() != kindStart {
		return journal.Position{}, errors.New("the block is out of place")
	}
	return journal.ReadPosition(&r), r.Finish()
}

func encodeEnd(s Summary, checksum uint64) []byte {
	body := journal.Position{Epoch: s.Epoch, Seq: s.Record}.AppendTo(nil)
	return block.Append(nil, kindEnd, wire.AppendUint(wire.AppendUint(body, s.Hash), checksum))
}
