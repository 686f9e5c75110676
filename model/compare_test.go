package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/model"
)

// edited returns the schema of good.yaml after some replacements.
func edited(t *testing.T, fromTo ...string) *model.Schema {
	t.Helper()
	source := read(t, "testdata/good.yaml")
	for i := 0; i < len(fromTo); i += 2 {
		if !strings.Contains(source, fromTo[i]) {
			t.Fatalf("the model has no %q", fromTo[i])
		}
	}
	return parse(t, strings.NewReplacer(fromTo...).Replace(source))
}

func stored(t *testing.T, s *model.Schema) *model.Schema {
	t.Helper()
	decoded, err := model.Decode(s.Encode())
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestChangesThatKeepData(t *testing.T) {
	old := stored(t, edited(t))
	for _, change := range [][]string{
		{"Price", "Cost", "Side", "Direction", "Order", "Purchase", "Item", "Product", "Shelf", "Bay"},
		{"buy", "bid", "cents", "pence"},
		{"size: Size", fmt.Sprintf("bulk: {id: %d, type: Size}", old.Message("Order").Fields[3].ID)},
		{"[small, large]", "[large, medium, small]"},
		{"      side:", "      note: string\n      side:"},
		{"      weight:", "      serial: {type: optional<string>, index: unique}\n      weight:"},
		{"Order: Receipt", "Order: Receipt, Cancel: Receipt"},
		{"size: Size", "size: {type: Size, retired: true}", "Cancel:", "Cancel: {retired: true}", "buy: 1", "buy: {number: 1, retired: true}"},
		{"max: 15", "max: 31"},
		{"type: Sku", "type: string", "list<Sku>", "list<string>"},
		{"int32", "int64"},
		{"type: map<Item>", "type: ordered_map<Item>", "ordered_map<Shelf", "map<Shelf"},
		{"float32, index: true", "float32", "type: Price}", "type: Price, index: true}", "index: unique", "index: true"},
	} {
		if breaks := edited(t, change...).Breaks(old); len(breaks) > 0 {
			t.Errorf("%q breaks %q", change, breaks)
		}
	}
}

func TestChangesThatBreak(t *testing.T) {
	old := stored(t, edited(t))
	var report strings.Builder
	for _, change := range [][]string{
		{"model: shop", "model: mall"},
		{"Shop:\n    id: 1", "Shop:\n    id: 3"},
		{"      size: Size\n", ""},
		{"side: {id: 3", "side: {id: 4"},
		{"side: {id: 3", "side: bool\n      old_side: {id: 3"},
		{"Cancel", "Abort"},
		{"Note", "Memo"},
		{"[small, large]", "[small]"},
		{"sell: 2", "sell: 4"},
		{"wires", "cables"},
		{", retired: true", "", "Telegram: {retired: true}", "Telegram:"},
		{"Order, Cancel,", "Order,"},
		{"Order: Receipt", "Order: Cancel"},
		{", replies: {Order: Receipt}", ""},
		{"max: 15", "max: 7"},
		{"int32", "int16"},
		{"int32", "uint64"},
		{"float32", "float64"},
		{"optional<Price>", "Price"},
		{"queue<duration>", "list<duration>"},
		{"set<uuid>", "set<string>"},
		{"type: map<Item>", `type: "map<Sku, Price>"`},
		{"key: sku", "key: price"},
		{"  Note:\n    fields:", "  Note:\n    key: id\n    fields:\n      id: uuid", "queue<Note>", "map<Note>", "list<Note>", "map<Note>", "notice: Note", "notice: map<Note>"},
		{"float32, index: true", "float32, index: unique"},
		{"      weight:", "      serial: {type: string, index: unique}\n      weight:"},
		{"upper: bool", "upper: bool\n      bay: int8"},
		{"aisle: uint8\n      upper: bool", "upper: bool\n      aisle: uint8"},
	} {
		breaks := edited(t, change...).Breaks(old)
		if len(breaks) == 0 {
			t.Errorf("%q breaks nothing", change)
		}
		fmt.Fprintf(&report, "%q\n  %s\n", change, strings.Join(breaks, "\n  "))
	}
	matchGolden(t, "testdata/breaks", report.String())
}

func TestAChannelStaysWithItsModel(t *testing.T) {
	const channel = "messages: {Ping: }\nchannels: {pings: {messages: [Ping]}}"
	inFolderWith(t, map[string]string{"shared.yaml": "model: shared\n" + channel})
	breaks := parse(t, "model: app\nimports: [shared.yaml]").Breaks(parse(t, "model: app\n"+channel))
	if want := "channel pings was declared by model app, and now is by shared; move it back"; len(breaks) != 1 || breaks[0] != want {
		t.Errorf("got %q, want %q", breaks, want)
	}
}

func TestKeysAndPartitionsCanBeAddedButNotTakenBack(t *testing.T) {
	version := func(key, sharding string) *model.Schema {
		return stored(t, parse(t, fmt.Sprintf("model: m\nmessages: {M: {key: %s, fields: {a: string, b: string}}}\n"+
			"entities: {R: {fields: {f: {type: set<string>, sharding: %s}}}}\nstate: R", key, sharding)))
	}
	sharded := version("a", "partitioned")
	if breaks := sharded.Breaks(version("null", "null")); len(breaks) > 0 {
		t.Errorf("sharding an app breaks %q", breaks)
	}
	for _, changed := range []*model.Schema{version("b", "partitioned"), version("null", "partitioned"), version("a", "shared")} {
		if breaks := changed.Breaks(sharded); len(breaks) != 1 {
			t.Errorf("%s breaks %q, want one thing", changed.Encode(), breaks)
		}
	}
}
