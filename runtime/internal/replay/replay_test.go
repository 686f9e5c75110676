package replay_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
	"github.com/tandem-platform/tandem/runtime/internal/replay/replaytest"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

var must = testkit.Must

const shelves = `model: shelves
state: Room
values:
  Cell: {fields: {row: {id: 2, type: string}, column: {id: 1, type: int32}}}
entities:
  Room:
    id: 1
    fields:
      list: {id: 1, type: list<int64>}
      names: {id: 2, type: set<string>}
      cells: {id: 3, type: set<Cell>}
`

func newRoom(t testing.TB) *replay.State {
	schema, err := model.Parse("shelves.yaml", []byte(shelves))
	must(t, err)
	s := replay.NewState()
	s.Adopt(schema)
	must(t, s.Loaded(journal.Position{}))
	return s
}

func apply(s *replay.State, ops []byte, visit func(*replay.Transaction) error) error {
	return s.Apply(journal.Record{Position: journal.Position{Seq: s.Position.Seq + 1}, Ops: ops}, visit)
}

// Inserts at one place use up the room there, so that the store moves their neighbours.
func TestAListKeepsItsOrderAndItsIndexes(t *testing.T) {
	var original store.Store
	root := store.NewTable(&original, store.Entity[store.NoKey, struct{}]{ID: 1, Root: true})
	store.AddItems(root, 1, "list", store.Codec[store.NoKey]{}, store.Codec[int64]{
		Append: func(b []byte, v *int64) []byte { return wire.AppendInt(b, *v) }, Differs: func(a, b *int64) bool { return *a != *b },
	}).AsList()
	s, random, moves := newRoom(t), rand.New(rand.NewPCG(1, 1)), 0
	var plain []int64
	for value := int64(1); value < 3000; {
		list, before := store.HandleOf[store.NoKey, int64](root.At(0), 0), slices.Clone(plain)
		for range []int{1, 3, 30}[random.IntN(3)] {
			if i := random.IntN(len(plain) + 1); i < len(plain) && random.IntN(3) == 0 {
				list.DeleteAt(i)
				plain = slices.Delete(plain, i, i+1)
			} else {
				i = min(i, 2)
				list.InsertAt(i, value)
				plain, value = slices.Insert(plain, i, value), value+1
			}
		}
		ops, err := original.AppendChanges(nil, 1<<30)
		original.Commit()
		must(t, errors.Join(err, apply(s, ops, func(tx *replay.Transaction) error {
			for _, c := range tx.Changes {
				in := map[bool][]int64{false: plain, true: before}[c.Kind == op.Delete]
				if want := wire.AppendInt(nil, in[c.Row.Index()]); !slices.Equal(c.Row.Fields.Get(&c.Row.Table.Fields[0]), want) {
					return fmt.Errorf("%x is not at %s", c.Row.Fields, s.PathOf(c.Row))
				} else if c.Kind == op.Update {
					moves++
				}
			}
			return nil
		})))
	}
	if got := s.Root.Collection(1).Len(); got != len(plain) || moves == 0 {
		t.Errorf("the list has %d of %d items, after %d moves", got, len(plain), moves)
	}
}

func insertKey(s *replay.State, field uint16, key []byte) (row *replay.Row, err error) {
	ops := wire.AppendUint(wire.AppendInt(op.Begin(nil, op.Insert), store.ItemsID(1, field)), 0)
	ops, _ = wire.BeginFields(append(append(ops, 1, byte(field), 0), key...))
	err = apply(s, ops, func(tx *replay.Transaction) error { row = tx.Changes[0].Row; return nil })
	return row, err
}

func cell(row string, column int32) []byte {
	b, fields := wire.BeginFields(nil)
	if column != 0 {
		b = wire.AppendInt(fields.Add(b, 1), int64(column))
	}
	if row != "" {
		b = wire.AppendString(fields.Add(b, 2), row)
	}
	return b
}

func TestPathsOfAwkwardKeys(t *testing.T) {
	for text, want := range map[string][2]string{
		"bus 7":       {"names/bus 7", "cells/bus 7,-4"},
		"":            {`names/""`, `cells/"",-4`},
		`""`:          {"names/%22%22", "cells/%22%22,-4"},
		"a/b,c%":      {"names/a%2Fb,c%25", "cells/a%2Fb%2Cc%25,-4"},
		"é\x1b\xff\n": {"names/é%1B%FF%0A", "cells/é%1B%FF%0A,-4"},
	} {
		s := newRoom(t)
		name, nameErr := insertKey(s, 2, wire.AppendString(nil, text))
		place, placeErr := insertKey(s, 3, cell(text, -4))
		if must(t, errors.Join(nameErr, placeErr)); [2]string{s.PathOf(name), s.PathOf(place)} != want {
			t.Errorf("%q has paths %s and %s", text, s.PathOf(name), s.PathOf(place))
		}
	}
	for path, want := range map[string]string{"cells/3": "2 parts, with commas between: row,column", "names/100%": "write a % as %25", "cells/a,b": "column: want a whole number"} {
		if _, err := newRoom(t).ParsePath(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v", path, err)
		}
	}
}

// FuzzPath checks that any key's path leads back to it, and that any text can be tried as a path.
func FuzzPath(f *testing.F) {
	for _, text := range []string{"", `""`, "a/b,c%", "\xff\x00", "cells/a,1", "@timers/X{", "list/-1/"} {
		f.Add(text, int32(len(text)))
	}
	f.Fuzz(func(t *testing.T, text string, column int32) {
		s := newRoom(t)
		for field, key := range map[uint16][]byte{2: wire.AppendString(nil, text), 3: cell(text, column)} {
			row, err := insertKey(s, field, key)
			must(t, err)
			path, err := s.ParsePath(s.PathOf(row))
			if found, _ := s.Find(path); err != nil || found != row {
				t.Errorf("%s leads to %v, error %v", s.PathOf(row), found, err)
			}
		}
		if path, err := s.ParsePath(text); err == nil {
			if row, err := s.Find(path); (row == nil) == (err == nil) {
				t.Errorf("%q leads to %v, error %v", text, row, err)
			}
		}
	})
}

func FuzzMoment(f *testing.F) {
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"4096": "record 4096", "0": "record 0", "90m": "2030-01-31T09:30:00Z", "-1h": "2030-01-31T10:00:00Z", " NOW ": "2030-01-31T11:00:00Z",
		"09:30": "2030-01-31T08:30:00Z", "9:30:05": "2030-01-31T08:30:05Z", "09:30Z": "2030-01-31T09:30:00Z", "2030-01-02": "2030-01-01T23:00:00Z",
		"2030-01-02 03:04": "2030-01-02T02:04:00Z", "2030-01-02t03:04:05.5-01:00": "2030-01-02T04:04:05.5Z",
	} {
		if m, err := replay.ParseMoment(text, now); err != nil || m.String() != want {
			f.Errorf("%q is %v, error %v", text, m, err)
		}
		f.Add(text)
	}
	if m, err := replay.ParseMoment("23:50", now); err == nil || !strings.Contains(err.Error(), "2030-01-30T23:50") {
		f.Errorf("a time later today is %v, error %v", m, err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := replay.ParseMoment(text, now); err == nil && m.IsZero() != (strings.TrimSpace(text) == "") {
			t.Errorf("%q is %v", text, m)
		}
	})
}

func TestAReaderFollowsAndResumes(t *testing.T) {
	n := replaytest.New(t, journal.Retention{})
	folder, err := replay.Open(journal.ReadOnly{}, n.Dir)
	must(t, err)
	defer folder.Close()
	r, err := folder.Read(0)
	must(t, err)
	for i := range int32(20) {
		if i%5 == 4 {
			n.Snapshot()
		} else {
			n.Order(replaytest.Deposit(i%3, 1), ledger.Order{Action: ledger.ActionClose, Account: i % 7})
		}
		if i%5 != 4 {
			must(t, folder.Refresh())
		} else if r, err = resumeAfterCompaction(folder, r); err != nil {
			t.Fatal(err)
		}
		must(t, r.ReadTo(folder.End(), nil))
		_, err := r.Next(nil)
		if _, hash := n.Scan(); !errors.Is(err, io.EOF) || r.State.Hash() != hash {
			t.Fatalf("after record %v: error %v, hash %d, not %d", r.State.Position, err, r.State.Hash(), hash)
		}
	}
}

func resumeAfterCompaction(folder *replay.Folder, r *replay.Reader) (*replay.Reader, error) {
	if err := folder.Refresh(); err != nil {
		return nil, err
	}
	if _, err := r.Next(nil); !errors.Is(err, journal.ErrGone) {
		return nil, fmt.Errorf("reading a record that has been deleted: %w", err)
	}
	return folder.Read(folder.First())
}

// FuzzOps gives a state any record and any chunk. Whatever it takes, it must be able to show.
func FuzzOps(f *testing.F) {
	n := replaytest.New(f, journal.Retention{})
	n.Order(replaytest.Deposit(1, 1), ledger.Order{Action: ledger.ActionNote}, ledger.Order{Action: ledger.ActionRemind})
	chunks, _ := n.Scan()
	base := slices.Clone(block.First(chunks).Body())
	n.Order(replaytest.Deposit(1, 2), ledger.Order{Action: ledger.ActionClose}, ledger.Order{Action: ledger.ActionPoison})
	view, err := journal.Look(journal.ReadOnly{}, n.Dir+"/journal")
	must(f, err)
	defer view.Close()
	next, err := view.Records(2).Next()
	must(f, err)
	f.Add([]byte{}, next.Ops, next.Causes)
	f.Add([]byte{0x98, 1, 3, 9, 2, 3, 1, 5, 0x80}, []byte{0x93, 3, 3, 9}, []byte{})
	f.Fuzz(func(t *testing.T, chunk, ops, causes []byte) {
		s := replay.NewState()
		if must(t, s.Restore(base)); s.Restore(chunk) != nil || s.Loaded(journal.Position{}) != nil {
			return
		}
		err := s.Apply(journal.Record{Position: journal.Position{Seq: 1}, Ops: ops, Causes: causes}, func(tx *replay.Transaction) error {
			for _, c := range tx.Changes {
				if c.Row.In != nil && (s.PathOf(c.Row) == "" || len(s.Sorted(c.Row.In)) > c.Row.In.Len()) {
					t.Errorf("%+v is nowhere", c.Row)
				}
			}
			return nil
		})
		if err == nil && s.Hash() != s.Hash() { //nolint:staticcheck // it goes through maps in a new order
			t.Error("two hashes differ")
		}
	})
}
