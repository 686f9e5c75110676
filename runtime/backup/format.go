// Package backup copies a running node's data to one file, and restores such a file into a new
// data folder. It is what "tandem backup" and "tandem restore" run.
//
// [Create] backs up one node's folder. [CreateSystem] backs up several shards and apps at one
// consistent moment. [Restore] and [Verify] take either kind of file. docs/backup.md is the manual.
//
// # Format
//
// A node's backup is a series of blocks: a header; for each snapshot its start, its
// chunks and the stable records that follow it; and an end. Chunks and records
// are as the journal has them.
//
//	header  "tandem backup", the version, the highest epoch that the node had seen
//	start   the position of the record that the snapshot follows
//	end     the last record's position, the hash of the state there, the XXH64 of all before this block
//
// A system's backup is a header of its own, and then a node's backup for each of its parts.
//
//	header  "tandem system backup", the version, the manifest as JSON
package backup

import (
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

const (
	magic         = "tandem backup"
	formatVersion = 1

	kindHeader block.Kind = 6
	kindEnd               = cut.KindEnd
)

// Summary describes the state at the end of a backup, or in a restored folder.
type Summary struct {
	Record uint64    `json:"record"`
	Epoch  uint64    `json:"epoch"`
	Time   time.Time `json:"time"`
	Hash   uint64    `json:"hash,string"` // as a node reports it for a snapshot there
	// First is the earliest record whose state can be had too.
	First uint64 `json:"first_record"`
	// LeftOut is how many later records the node had, which were not known to be stable.
	LeftOut uint64 `json:"left_out,omitempty"`

	// System is set, and nothing else is, for the backup of a whole system.
	System *System `json:"-"`
}

func summarise(s *replay.State, first uint64) Summary {
	return Summary{Record: s.Position.Seq, Epoch: s.Position.Epoch, Time: s.Time, Hash: s.Hash(), First: max(first, 1)}
}

func encodeHeader(epoch uint64) []byte {
	return block.Append(nil, kindHeader, wire.AppendUint(wire.AppendUint(wire.AppendString(nil, magic), formatVersion), epoch))
}

var errNotBackup = errors.New("it is not a Tandem backup")

func parseHeader(b block.Block) (epoch uint64, err error) {
	r := wire.NewReader(b.Body())
	if b.Kind() != kindHeader || r.Text() != magic {
		return 0, errNotBackup
	}
	if version := r.Uint(64); version != formatVersion {
		return 0, fmt.Errorf("%w %d: this program reads version %d", journal.ErrVersion, version, formatVersion)
	}
	return r.Uint(63), r.Finish()
}

func encodeEnd(s Summary, checksum uint64) []byte {
	body := s.position().AppendTo(nil)
	return block.Append(nil, kindEnd, wire.AppendUint(wire.AppendUint(body, s.Hash), checksum))
}
