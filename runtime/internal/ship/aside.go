package ship

import (
	"errors"
	"io"
	"slices"

	"github.com/tandem-platform/tandem/journal"
)

const copyBytes = 1 << 20

// Tail is the end of a journal that the other site does not have.
type Tail struct {
	// First is its first record that the journal still has. The effect of any
	// before that is in the snapshot that is copied with it.
	First uint64

	view *journal.View
	base journal.File
}

// FindTail returns the records after shared, in a view that is not changing.
func FindTail(view *journal.View, shared journal.Position) (Tail, error) {
	t := Tail{view: view, base: view.Snapshots[0]}
	for _, snapshot := range slices.Backward(view.Snapshots) {
		if chunks, err := snapshot.Chunks(); err == nil && !chunks.Position.After(shared) {
			t.base = snapshot
			break
		}
	}
	records := view.Records(t.base.Seq)
	for t.First = t.base.Seq + 1; ; t.First++ {
		if record, err := records.Next(); errors.Is(err, io.EOF) {
			t.First = view.Last
			return t, nil
		} else if err != nil || record.After(shared) {
			return t, err
		}
	}
}

// LatestOnly returns the part of the tail that a node needs to start, for when the rest is damaged.
func (t Tail) LatestOnly() Tail {
	t.base = t.view.Snapshots[len(t.view.Snapshots)-1]
	return t
}

// CopyTo makes a new journal of the tail, and of the snapshot and records that lead up to it.
func (t Tail) CopyTo(options journal.Options) error {
	if err := t.write(options); err != nil {
		return err
	}
	// Opening it checks the copy, and fsyncs the marks, without which readers would stop short.
	copied, _, err := journal.Open(options, journal.Replay{Chunk: func([]byte) error { return nil }, Record: func(journal.Record) error { return nil }})
	if err != nil {
		return err
	}
	return copied.Close()
}

func (t Tail) write(options journal.Options) error {
	chunks, err := t.base.Chunks()
	if err != nil {
		return err
	}
	stage, err := NewStage(options, chunks.Position)
	if err != nil {
		return err
	}
	defer stage.Close()
	for {
		chunk, err := chunks.Next()
		if err != nil {
			return err
		} else if chunk == nil {
			break
		} else if err := stage.snapshot.Write(chunk); err != nil {
			return err
		}
	}
	if err := stage.Install(); err != nil {
		return err
	}
	return t.copyRecords(stage.journal)
}

func (t Tail) copyRecords(to *journal.Journal) error {
	var batch []byte
	records := t.view.Records(t.base.Seq)
	for seq := t.base.Seq + 1; seq <= t.view.Last; seq++ {
		if _, err := records.Next(); err != nil {
			return err
		}
		if batch = append(batch, records.Block()...); len(batch) >= copyBytes || seq == t.view.Last {
			if err := to.Append(batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	_, err := to.Sync()
	return err
}
