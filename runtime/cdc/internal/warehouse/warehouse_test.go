package warehouse_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/internal/cdctest"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
	"github.com/tandem-platform/tandem/runtime/internal/replay/replaytest"
)

type (
	fields = cdctest.Fields
	row    = cdctest.Row
)

func fillZoo(f *cdctest.Folder) {
	zoo := row{Entity: "Zoo"}
	f.Insert(zoo, "orders", 0, fields{"select": `""`})
	f.Insert(zoo, "orders", 1, fields{
		"select": `"';DROP TABLE zoo;--"`, "flag": "true", "small": "-128", "huge": "18446744073709551615", "ratio": "0.5",
		"text": `"$1 ? {\"a\",NULL} \\ é"`, "blob": `"J0E="`, "at": `"2030-01-31T09:30:00.123456789Z"`, "wait": `"90m"`,
		"uuid": `"6ba7b810-9dad-11d1-80b4-00c04fd430c8"`, "price": `"-1234567890.123456789"`, "side": `"sell"`, "maybe": "0",
		"parcel": `{"box": {"xmin": 1.5}, "tags": ["\u0000", "\\u0000"]}`,
	})
	f.Insert(zoo, "archive", 2, fields{
		"select": `""`, "huge": "9223372036854775807", "side": wire.AppendInt(nil, 9), "text": wire.AppendString(nil, "a\x00b\xff"),
		"ratio": wire.AppendFloat32(nil, float32(math.NaN())), "at": wire.AppendTime(nil, time.Date(400_000, 1, 1, 0, 0, 0, 0, time.UTC)),
	})
	f.Insert(zoo, "groups", 0, fields{"name": `"last"`, "_position": "8"}).Insert(zoo, "groups", 1, fields{"name": `"first"`, "_position": "-8"})
	f.Insert(row{Entity: "Group", Slot: 1}, "groups", 2, fields{"name": `"inner"`})
	f.Insert(zoo, "cells", 0, fields{"key": `{"row": "buy", "at": "2030-01-01T00:00:00.000000001Z"}`, "value": `"0.1"`})
	f.Insert(zoo, "cells", 1, fields{"key": `{"row": "buy", "at": "2030-01-01T00:00:00.000000002Z"}`})
	noise := make([]byte, 30_000) // too long for PostgreSQL's ordinary index, even compressed
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for i, word := range []string{"\xfe", "\xff", base64.StdEncoding.EncodeToString(noise)} {
		f.Insert(zoo, "words", uint64(i), fields{"key": wire.AppendString(nil, word)})
	}
	f.Insert(zoo, "odd", 0, fields{"xmin": "1", "userName": "2", "user_name": "3", "username": "4"}).Commit()
}

func TestEveryTypeAndNameIsStored(t *testing.T) {
	source, err := os.ReadFile("testdata/zoo.yaml")
	must(t, err)
	inEachDatabase(t, func(t *testing.T, d *database) {
		f, sink := cdctest.NewFolder(t, "c").Lead(1, string(source)).Commit(), d.sink("")
		must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
		fillZoo(f)
		want, err := os.ReadFile("testdata/zoo." + d.kind + ".txt")
		must(t, err)
		for _, fromSnapshot := range []bool{false, true} {
			must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{FromSnapshot: fromSnapshot}))
			got := d.query(schemaQueries[d.kind], false) + "\n"
			for _, table := range []string{"zoo", "order", "group", "zoo_cells", "xsqlite_master"} {
				got += "\n" + d.query(`SELECT * FROM "`+table+`" ORDER BY _id`, true) + "\n"
			}
			got += "\n" + d.query("SELECT substr(key, 1, 3), length(key) FROM zoo_words ORDER BY _id", false) + "\n"
			if got != string(want) {
				t.Fatalf("the database has\n%s", got)
			}
		}
	})
}

var schemaQueries = map[string]string{
	"sqlite": "SELECT sql FROM sqlite_schema WHERE tbl_name != '_capture' ORDER BY tbl_name, type DESC",
	"postgres": `SELECT table_name || ': ' || string_agg(udt_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns
		WHERE table_schema = current_schema AND table_name != '_capture' GROUP BY table_name
		UNION SELECT replace(indexdef, current_schema || '.', '') FROM pg_indexes WHERE schemaname = current_schema AND indexname LIKE '\_key%' ORDER BY 1`,
}

// books is the ledger, worked out apart from the engine.
type books map[int32]*account

type account struct {
	balance  int64
	deposits []int64
	notes    map[int64]string
}

func (b books) apply(o ledger.Order) {
	a := cmp.Or(b[o.Account], &account{notes: map[int64]string{}})
	switch o.Action {
	case ledger.ActionDeposit:
		b[o.Account], a.balance, a.deposits = a, a.balance+o.Amount, append(a.deposits[max(len(a.deposits)-2, 0):], o.Amount)
	case ledger.ActionNote:
		b[o.Account], a.notes[o.Amount] = a, o.Padding
	case ledger.ActionClose:
		delete(b, o.Account)
	}
}

func (b books) check(d *database, prefix string) {
	d.t.Helper()
	var accounts, deposits, notes []string
	for _, id := range slices.Sorted(maps.Keys(b)) {
		accounts = append(accounts, fmt.Sprint(id, "|", b[id].balance))
		for _, amount := range b[id].deposits {
			deposits = append(deposits, fmt.Sprint(id, "|", amount))
		}
		for _, amount := range slices.Sorted(maps.Keys(b[id].notes)) {
			notes = append(notes, fmt.Sprint(id, "|", amount, "|", b[id].notes[amount]))
		}
	}
	owned := " AS held LEFT JOIN " + prefix + "account AS a ON a._id = held._owner ORDER BY id, "
	d.want("SELECT id, balance FROM "+prefix+"account ORDER BY id", strings.Join(accounts, "\n"))
	d.want("SELECT id, value FROM "+prefix+"account_deposits"+owned+"_position", strings.Join(deposits, "\n"))
	d.want("SELECT id, amount, text FROM "+prefix+"note"+owned+"amount", strings.Join(notes, "\n"))
}

func TestTwoShardsTablesEachEqualTheirState(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, d *database) {
		random := rand.New(rand.NewPCG(1, 0))
		type shard struct {
			prefix string
			node   *replaytest.Node
			sink   cdc.Sink
			books  books
		}
		var shards []shard
		for _, prefix := range []string{"", "east_"} {
			shards = append(shards, shard{prefix, replaytest.New(t, journal.Retention{}), d.sink(prefix), books{}})
		}
		for round := range 30 {
			s, orders := shards[round%2], cdctest.RandomOrders(random, 25)
			s.node.Order(orders...)
			for _, order := range orders {
				s.books.apply(order)
			}
			must(t, cdctest.Once(t, s.node.Dir, s.sink, cdc.Options{Window: time.Duration(random.IntN(2)), FromSnapshot: round == 20, HoldBytes: -1}))
			s.books.check(d, s.prefix)
		}
		shards[0].books.check(d, "")
	})
}

const firstShop = `{model: shop, state: Shop, enums: {Size: {values: {small: 1}}}, entities: {Shop: {fields: {items: map<Item>}},
  Item: {id: 2, key: sku, fields: {sku: {id: 1, type: uint32}, stock: {id: 2, type: int16}, size: Size, note: string}}}}`

func newShop(t *testing.T) *cdctest.Folder {
	return cdctest.NewFolder(t, "c").Lead(1, firstShop).Insert(row{Entity: "Shop"}, "items", 0, fields{"sku": "7", "stock": "3", "size": `"small"`, "note": `"old"`}).Commit()
}

func TestTablesFollowTheModel(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, d *database) {
		f, sink, item := newShop(t), d.sink(""), row{Entity: "Item"}
		must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
		d.exec("CREATE VIEW notes AS SELECT note FROM item")

		second := strings.NewReplacer(
			"sku", "code", "int16", "int64", "small", "tiny", "note: string", "note: {type: string, retired: true}, price: decimal, tags: set<string>",
		).Replace(firstShop)
		f.Lead(2, second).Commit().Update(item, fields{"stock": "5000000000"}).Insert(item, "tags", 0, fields{"key": `"new"`}).Commit()
		must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
		d.want("SELECT code, stock, size, price, key, sku, notes.note FROM item, item_tags, notes", "7|5000000000|tiny|0|new|NULL|NULL")
		if _, err := d.ExecContext(t.Context(), "INSERT INTO item (_id, code) VALUES (9, 7)"); err == nil {
			t.Error("the renamed key is not unique")
		}

		f.Lead(3, strings.ReplaceAll(second, "Item", "Article")).Commit()
		must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
		d.want("SELECT code, (SELECT count(*) FROM item) FROM article", "7|0")

		d.exec("DROP TABLE article")
		must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{FromSnapshot: true}))
		d.want("SELECT code FROM article", "7")
	})
}

func TestATableOfSomeoneElsesIsLeftAlone(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, d *database) {
		f := newShop(t)
		d.exec("CREATE TABLE item (_id integer)")
		d.exec("INSERT INTO item VALUES (42)")
		if err := cdctest.Once(t, f.Dir, d.sink(""), cdc.Options{FromSnapshot: true}); !strings.Contains(fmt.Sprint(err), "table item: it exists") {
			t.Errorf("the error is %v", err)
		}
		sink := d.sink("my_")
		must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
		d.want("SELECT item._id, sku, prefix, record FROM item, my_item, _capture", "42|7|my_|1")

		d.exec("UPDATE _capture SET version = 2")
		if _, err := sink.Checkpoint(t.Context()); !strings.Contains(fmt.Sprint(err), "format version 2") {
			t.Errorf("the error is %v", err)
		}
	})
}

// racer commits each batch through several connections at once.
type racer struct {
	cdc.Sink
	rivals []cdc.Sink
}

func (r racer) Commit(ctx context.Context, batch *cdc.Batch) error {
	outcomes := make([]error, len(r.rivals))
	var racing sync.WaitGroup
	for i, rival := range r.rivals {
		racing.Go(func() { outcomes[i] = rival.Commit(ctx, batch) })
	}
	racing.Wait()
	if rest := slices.DeleteFunc(outcomes, func(err error) bool { return errors.Is(err, cdc.ErrMoved) }); len(rest) != 1 || rest[0] != nil {
		return fmt.Errorf("the commits that were not refused gave %v", rest)
	}
	return nil
}

func TestOnlyOneOfRacingCommitsLands(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, d *database) {
		f, racing := newShop(t), racer{d.sink(""), []cdc.Sink{d.sink(""), d.sink(""), d.sink("")}}
		for stock := range 5 {
			f.Update(row{Entity: "Item"}, fields{"stock": fmt.Sprint(stock)}).Commit()
			must(t, cdctest.Once(t, f.Dir, racing, cdc.Options{HoldBytes: -1}))
		}
		d.want("SELECT stock, record FROM item, _capture", "4|6")
	})
}

func TestAFailedCommitMovesNeitherRowsNorPosition(t *testing.T) {
	inEachDatabase(t, func(t *testing.T, d *database) {
		f, sink := newShop(t), d.sink("")
		must(t, cdctest.Once(t, f.Dir, sink, cdc.Options{}))
		d.exec("CREATE UNIQUE INDEX fussy ON item (stock)")
		f.Update(row{Entity: "Item"}, fields{"stock": "1"}).Insert(row{Entity: "Shop"}, "items", 1, fields{"sku": "8", "stock": "1"}).Commit()
		if cdctest.Once(t, f.Dir, sink, cdc.Options{}) == nil {
			t.Error("the commit did not fail")
		}
		d.want("SELECT stock, record FROM item, _capture", "3|1")
	})
}

func TestNoPasswordIsShown(t *testing.T) {
	t.Parallel()
	for _, target := range []string{
		"postgres://u:hunter2@127.0.0.1:1/db", "postgres://u@127.0.0.1:1/db?password=hunter2", "postgres://u:hunter2@127.0.0.1:port/db",
		"postgres://u:12/hunter2@127.0.0.1:1/db", "postgres://u:a@hunter2@127.0.0.1:1/db", "postgres://u:hunter2%@127.0.0.1:1", "postgres:password=hunter2",
	} {
		sink, err := postgres.Driver().Open(target, "") // which does not connect
		if shown := fmt.Sprint(sink, err); strings.Contains(shown, "hunter2") {
			t.Errorf("%s is shown as %s", target, shown)
		}
	}
}
