package cut

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
)

// The kinds of block that a stream has besides the journal's.
const (
	KindStart block.Kind = 7 // the position of the record that the snapshot follows
	KindEnd   block.Kind = 8 // empty, or else why the node could not send the rest
)

// EncodeStart returns the block that starts a snapshot.
func EncodeStart(at journal.Position) []byte { return block.Append(nil, KindStart, at.AppendTo(nil)) }

// ParseStart is the reverse of EncodeStart.
func ParseStart(b block.Block) (journal.Position, error) {
	if b.Kind() != KindStart {
		return journal.Position{}, errors.New("the block is out of place")
	}
	r := wire.NewReader(b.Body())
	at := journal.ReadPosition(r)
	return at, r.Finish()
}

// Stream is the answer to the journal step: a start, a snapshot's chunks,
// records and an end. They are sent as they are stored, and the receiver applies them, so
// a backup costs the node no memory for a second state.
type Stream struct {
	view     *journal.View
	snapshot journal.File
	last     uint64
}

// NewStream prepares to send a view as far as a record.
func NewStream(view *journal.View, last uint64) (Stream, error) {
	snapshot, found := view.SnapshotBefore(last)
	if !found {
		return Stream{}, fmt.Errorf("a snapshot has just replaced record %d; run the backup again", last)
	}
	if view.Last < last {
		return Stream{}, fmt.Errorf("the journal ends at record %d, before record %d", view.Last, last)
	}
	return Stream{view: view, snapshot: snapshot, last: last}, nil
}

// Send writes the stream.
func (s Stream) Send(w io.Writer) error {
	out := bufio.NewWriterSize(w, 256<<10)
	var reason []byte
	err := s.sendJournal(out)
	if err != nil {
		reason = []byte(err.Error())
	}
	_, _ = out.Write(block.Append(nil, KindEnd, reason)) // Flush repeats any error
	return cmp.Or(err, out.Flush())
}

func (s Stream) sendJournal(out io.Writer) error {
	err := SendSnapshot(out, s.snapshot)
	if err != nil {
		return err
	}
	records := s.view.Records(s.snapshot.Seq)
	for range s.last - s.snapshot.Seq {
		_, err = records.Next()
		if err != nil {
			return err
		}
		_, err = out.Write(records.Block())
		if err != nil {
			return err
		}
	}
	return nil
}

// SendSnapshot writes the block that starts a snapshot, and then its chunks.
func SendSnapshot(out io.Writer, snapshot journal.File) error {
	chunks, err := snapshot.Chunks()
	if err != nil {
		return err
	}
	next := block.Block(EncodeStart(chunks.Position))
	for next != nil {
		_, err = out.Write(next)
		if err != nil {
			return err
		}
		next, err = chunks.Next()
		if err != nil {
			return err
		}
	}
	return nil
}
