package store_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/internal/op"
	"github.com/tandem-platform/tandem/runtime/internal/store"
)

// bank is a store with a map of accounts. Each account has a balance, which is
// indexed and summed, and a list of numbers.
type bank struct {
	*store.Store
	root  *store.Table[store.NoKey, fields]
	total *store.Sum
}

type (
	fields     struct{ balance int64 }
	accountRef = store.Ref[int64, fields]
)

var numbers = store.Codec[int64]{
	Append:  func(b []byte, v *int64) []byte { return wire.AppendInt(b, *v) },
	Read:    func(r *wire.Reader, v *int64) { *v = r.Int(64) },
	Differs: func(a, b *int64) bool { return *a != *b },
	Compare: cmp.Compare[int64],
}

func appendFields(b []byte, was, now *fields) []byte {
	b, changed := wire.BeginFields(b)
	if now.balance != was.balance {
		b = wire.AppendInt(changed.Add(b, 1), now.balance)
	}
	return b
}

func readFields(r *wire.Reader, f *fields) {
	for range r.Map() {
		r.Skip()
		f.balance = r.Int(64)
	}
}

func newBank(uniqueBalances bool) *bank {
	s := new(store.Store)
	root := store.NewTable(s, store.Entity[store.NoKey, fields]{ID: 1, Name: "Bank", Root: true, AppendChanges: appendFields, ReadChanges: readFields})
	table := store.NewTable(s, store.Entity[int64, fields]{ID: 2, Name: "Account", Key: numbers, AppendChanges: appendFields, ReadChanges: readFields})
	accounts := store.AddEntities(root, 1, table, func(r accountRef) accountRef { return r })
	store.AddIndex(accounts, store.Index[int64, fields, int64]{
		Name: "balance", Unique: uniqueBalances, Compare: cmp.Compare[int64],
		Value: func(_ *int64, f *fields) (int64, bool) { return f.balance, true },
	})
	store.AddItems(table, 2, "history", store.Codec[store.NoKey]{}, numbers).AsList()
	return &bank{s, root, store.AddSum(accounts, func(_ *int64, f *fields) int64 { return f.balance })}
}

func (b *bank) accounts() store.Handle[int64, accountRef] {
	return store.HandleOf[int64, accountRef](b.root.At(0), 0)
}

func historyOf(a accountRef) store.Handle[store.NoKey, int64] {
	return store.HandleOf[store.NoKey, int64](a, 0)
}

func (b *bank) setBalance(key, balance int64) {
	a, _ := b.accounts().GetOrAdd(key)
	a.Write().balance = balance
	a.Reindex()
}

// commit ends the transaction, and returns the operations for a replica.
func (b *bank) commit(t *testing.T) []byte {
	t.Helper()
	ops, err := b.AppendChanges(nil, 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	b.Commit()
	return ops
}

func (b *bank) tryApply(ops []byte) error {
	var r wire.Reader
	for r.Reset(ops); r.More() && r.Err() == nil; {
		b.Apply(op.Read(&r), &r)
	}
	return r.Err()
}

func (b *bank) apply(t *testing.T, ops []byte) {
	t.Helper()
	if err := b.tryApply(ops); err != nil {
		t.Fatal(err)
	}
}

// model is a bank in plain Go. A history is replaced and never changed in
// place, so that maps.Clone makes an independent copy.
type model map[int64]account

type account struct {
	balance int64
	history []int64
}

// check reads the bank by key, by loop, by index and by sum, and compares it with the model.
func (b *bank) check(t *testing.T, name string, want model) {
	t.Helper()
	var total int64
	for key, wanted := range want {
		a, found := b.accounts().Get(key)
		if !found {
			t.Fatalf("%s lacks account %d", name, key)
		}
		history := slices.Collect(historyOf(a).InOrder)
		if a.Read().balance != wanted.balance || !slices.Equal(history, wanted.history) || historyOf(a).Len() != len(history) {
			t.Fatalf("%s has account %d as %d %v, want %v", name, key, a.Read().balance, history, wanted)
		}
		total += wanted.balance
	}
	var looped, indexed []int64
	for key := range b.accounts().Each {
		looped = append(looped, key)
	}
	slices.Sort(looped)
	keys := slices.Sorted(maps.Keys(want))
	if !slices.Equal(looped, keys) || b.accounts().Len() != len(keys) {
		t.Fatalf("%s has the keys %v and a length of %d, want %v", name, looped, b.accounts().Len(), keys)
	}
	// A deleted row keeps its slot, and so is counted, until its transaction ends.
	if !b.Changed() && b.Entities() != len(keys)+1 {
		t.Fatalf("%s has %d entities, want the root and %d", name, b.Entities(), len(keys))
	}
	store.IndexOf[int64](b.accounts(), 0).Each(false, func(_ int64, a accountRef) bool {
		indexed = append(indexed, a.Key())
		return true
	})
	slices.SortStableFunc(keys, func(x, y int64) int { return cmp.Compare(want[x].balance, want[y].balance) })
	if !slices.Equal(indexed, keys) {
		t.Fatalf("%s has the index %v, want %v", name, indexed, keys)
	}
	if b.total.Total() != total {
		t.Fatalf("%s has the sum %d, want %d", name, b.total.Total(), total)
	}
}

// change makes one random change to both the bank and the model.
func (b *bank) change(t *testing.T, random *rand.Rand, m model) {
	key, value := random.Int64N(12), random.Int64N(5)
	old, exists := m[key]
	choice := random.IntN(20)
	if choice < 3 {
		if b.accounts().Delete(key) != exists {
			t.Fatalf("Delete(%d) = %v", key, !exists)
		}
		delete(m, key)
		return
	}
	a, added := b.accounts().GetOrAdd(key)
	if added == exists {
		t.Fatalf("GetOrAdd(%d) says that added is %v", key, added)
	}
	next := account{old.balance, slices.Clone(old.history)}
	i := random.IntN(len(next.history) + 1)
	switch {
	case choice < 8:
		b.setBalance(key, value)
		next.balance = value
	case choice < 9:
		historyOf(a).Clear()
		next.history = nil
	case choice < 15 || i == len(next.history):
		historyOf(a).InsertAt(i, value)
		next.history = slices.Insert(next.history, i, value)
	case choice < 18:
		historyOf(a).SetAt(i, value)
		next.history[i] = value
	default:
		historyOf(a).DeleteAt(i)
		next.history = slices.Delete(next.history, i, i+1)
	}
	m[key] = next
}

// transact runs a random transaction, which it may roll back. It returns the new model and the operations.
func (b *bank) transact(t *testing.T, random *rand.Rand, before model) (model, []byte) {
	after := maps.Clone(before)
	for range 1 + random.IntN(8) {
		b.change(t, random, after)
	}
	b.check(t, "the open transaction", after)
	if random.IntN(3) == 0 {
		b.RollBack()
		return before, nil
	}
	return after, b.commit(t)
}

func forSeeds(t *testing.T, test func(t *testing.T, random *rand.Rand)) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func TestBothReplicasMatchTheModelThroughRollbacksAndFailovers(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		primary, backup := newBank(false), newBank(false)
		want := model{}
		for range 200 {
			var ops []byte
			want, ops = primary.transact(t, random, want)
			backup.apply(t, ops)
			primary.check(t, "the primary", want)
			backup.check(t, "the backup", want)
			if random.IntN(20) == 0 {
				primary, backup = backup, primary
			}
		}
	})
}

func TestASnapshotIsOfOneMomentWhileTransactionsGoOn(t *testing.T) {
	forSeeds(t, func(t *testing.T, random *rand.Rand) {
		primary := newBank(false)
		want := model{}
		for range 3 {
			for range 30 {
				want, _ = primary.transact(t, random, want)
			}
			// The joiner gets the transactions too, mixed with the snapshot in the order of their making.
			restored, joiner := newBank(false), newBank(false)
			atStart := want
			primary.BeginScan(func(row []byte) {
				restored.apply(t, row)
				joiner.apply(t, row)
			})
			for primary.ScanNext() {
				var ops []byte
				want, ops = primary.transact(t, random, want)
				joiner.apply(t, ops)
			}
			restored.check(t, "the snapshot", atStart)
			joiner.check(t, "the joiner", want)
		}
	})
}

func TestAMapGrowsAndShrinksPastItsPagesAndBuckets(t *testing.T) {
	primary, backup := newBank(false), newBank(false)
	random := rand.New(rand.NewPCG(1, 0))
	want := model{}
	for _, percentKept := range []int{100, 50, 2, 90, 0, 10} {
		for key := range int64(5000) {
			if random.IntN(100) < percentKept {
				primary.setBalance(key, key%97)
				want[key] = account{balance: key % 97}
			} else {
				primary.accounts().Delete(key)
				delete(want, key)
			}
		}
		backup.apply(t, primary.commit(t))
		primary.check(t, "the primary", want)
		backup.check(t, "the backup", want)
	}
}

func TestInsertsAtOnePlaceInAListKeepTheirOrder(t *testing.T) {
	primary, backup := newBank(false), newBank(false)
	var want []int64
	for value := range int64(500) { // far more than fit between two neighbours' positions
		a, _ := primary.accounts().GetOrAdd(1)
		historyOf(a).InsertAt(len(want)/2, value)
		want = slices.Insert(want, len(want)/2, value)
		backup.apply(t, primary.commit(t))
	}
	primary.check(t, "the primary", model{1: {history: want}})
	backup.check(t, "the backup", model{1: {history: want}})
}

func TestUniquenessIsCheckedAtTheEndOfATransaction(t *testing.T) {
	b := newBank(true)
	b.setBalance(1, 10)
	b.setBalance(2, 20)
	b.commit(t)
	b.setBalance(1, 20)
	b.setBalance(2, 10)
	b.commit(t)

	b.setBalance(3, 10)
	if _, err := b.AppendChanges(nil, 1<<20); err == nil || !strings.Contains(err.Error(), "must be unique") {
		t.Fatalf("got %v for a repeated balance", err)
	}
	b.RollBack()
	b.check(t, "the bank", model{1: {balance: 20}, 2: {balance: 10}})
}

func TestChangesThatCancelOutAreNotReplicated(t *testing.T) {
	b := newBank(false)
	b.setBalance(1, 10)
	b.commit(t)
	b.setBalance(1, 11)
	b.setBalance(1, 10)
	b.setBalance(2, 20)
	b.accounts().Delete(2)
	if ops := b.commit(t); len(ops) > 0 {
		t.Fatalf("got the operations %x, want none", ops)
	}
}

func TestApplyRefusesOperationsThatDoNotFitTheState(t *testing.T) {
	primary := newBank(false)
	primary.setBalance(1, 10)
	insert := primary.commit(t)
	primary.setBalance(1, 11)
	update := primary.commit(t)
	for want, ops := range map[string][]byte{"is inserted twice": slices.Concat(insert, insert), "does not exist": update} {
		if err := newBank(false).tryApply(ops); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAStaleHandlePanics(t *testing.T) {
	for name, end := range map[string]func(*bank){
		"commit":   (*bank).Commit,
		"rollback": (*bank).RollBack,
		"delete":   func(b *bank) { b.accounts().Delete(1) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBank(false)
			b.setBalance(1, 10)
			b.Commit()
			a, _ := b.accounts().Get(1)
			end(b)
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, "was used after") {
					t.Errorf("got the panic %s", got)
				}
			}()
			a.Read()
		})
	}
}
