package inspect

import (
	"context"
	"fmt"
	"io"
	"maps"

	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// Verify checks the journal. It applies every record, stable or not, to the oldest snapshot, and
// compares the result with each later snapshot. It writes what it has found to be intact, and returns
// the first fault, which names a file and an offset. Finally it lists the entries whose keys belong to
// another shard, which also count as a fault, and each retained segment that does not match its checksum.
func (f Folder) Verify(ctx context.Context, w io.Writer) error {
	return f.VerifyRetainedIn(ctx, w, nil)
}

// VerifyRetainedIn is Verify for a node that was given folders with --retain-in.
func (f Folder) VerifyRetainedIn(ctx context.Context, w io.Writer, retainIn []string) error {
	f.Unstable = true
	return f.read(ctx, w, func(s *session) error {
		var r *replay.Reader
		for _, snapshot := range s.Snapshots {
			next, err := s.verifyTo(r, snapshot)
			if err != nil {
				return err
			}
			r = next
		}
		stored := maps.Clone(r.State.Segments)
		if err := readChecking(r, s.Last); err != nil {
			return err
		}
		if s.Torn != nil {
			s.notef("%s has no whole record at offset %d. None after that was fsynced, so either the node is writing, or it will cut the journal there", s.Torn.File, s.Torn.Offset)
		}
		if err := s.checkPlacement(r.State); err != nil {
			return err
		}
		summary := fmt.Sprintf("ok: %d records, to record %d, hash %d", s.Last-s.First(), s.Last, r.State.Hash())
		if err := s.checkSegments(r.State, stored, retainIn); err != nil {
			return err
		}
		fmt.Fprintln(s.out, summary)
		return nil
	})
}

// verifyTo takes a reader, if there is one yet, as far as a snapshot, and returns one from there.
func (s *session) verifyTo(r *replay.Reader, snapshot journal.File) (*replay.Reader, error) {
	if r != nil {
		if err := readChecking(r, snapshot.Seq); err != nil {
			return nil, err
		}
	}
	next, err := s.Read(snapshot.Seq)
	if err != nil || next.State.Schema == nil {
		return next, err
	}
	hash := next.State.Hash()
	if r != nil {
		r.State.Adopt(next.State.Schema) // a backup that is upgraded first takes snapshots under the later model
		if replayed := r.State.Hash(); replayed != hash || r.State.Position != next.State.Position {
			cause := fmt.Errorf("its state at %v has hash %d, but the records before it give %d at %v", next.State.Position, hash, replayed, r.State.Position)
			return nil, &journal.Damage{File: snapshot.Name, Cause: cause}
		}
	}
	fmt.Fprintf(s.out, "snapshot at record %d, hash %d\n", snapshot.Seq, hash)
	return next, s.out.Flush()
}

// readChecking decodes each value that is stored, as a node would.
func readChecking(r *replay.Reader, last uint64) error {
	t := text{state: r.State}
	return r.ReadTo(last, func(tx *replay.Transaction) error {
		for _, c := range tx.Changes {
			t.b = t.b[:0]
			if c.Kind == op.Delete || c.Row.Table.IsPrivate() {
				continue
			}
			t.row(c.Row, c.New, c.Old, nil)
			if c.Kind == op.Insert && c.Row.Table.Key != nil {
				t.value(*c.Row.Table.Key, []byte(c.Row.Key))
			}
		}
		return t.err
	})
}
