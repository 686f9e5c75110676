package jsonform_test

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/wire"
)

const source = `
model: shop
strings:
  Code: {max: 4}
enums:
  Side: {values: {buy: 1, sell_short: -2, lend: {number: 3, retired: true}}}
values:
  Item:
    fields:
      price: {id: 2, type: decimal}
      count: {id: 1, type: uint8}
messages:
  Order:
    fields:
      order_id: {id: 300, type: uuid}
      paid: {id: 1, type: bool}
      small: {id: 2, type: int8}
      large: {id: 3, type: int64}
      huge: {id: 4, type: uint64}
      single: {id: 5, type: float32}
      double: {id: 6, type: float64}
      note: {id: 7, type: string}
      code: {id: 8, type: Code}
      blob: {id: 9, type: bytes}
      at: {id: 10, type: time}
      wait: {id: 11, type: duration}
      side: {id: 12, type: Side}
      first: {id: 13, type: Item}
      items: {id: 14, type: list<Item>}
      limit: {id: 15, type: optional<int32>}
      gift: {id: 16, type: optional<Item>}
      grid: {id: 17, type: list<list<optional<int32>>>}
      fax: {id: 18, type: string, retired: true}
`

const (
	emptyOrder = `{"order_id":"00000000-0000-0000-0000-000000000000","paid":false,"small":0,"large":0,"huge":0,"single":0,"double":0,` +
		`"note":"","code":"","blob":"","at":"0001-01-01T00:00:00Z","wait":"0s","side":0,"first":{"price":"0","count":0},` +
		`"items":[],"limit":null,"gift":null,"grid":[]}`
	fullOrder = `{"order_id":"123e4567-e89b-12d3-a456-426614174000","paid":true,"small":-128,"large":-9223372036854775808,` +
		`"huge":18446744073709551615,"single":0.1,"double":"-Infinity","note":"é\"\\\n\u001b😀","code":"ABCD","blob":"+/8=",` +
		`"at":"2030-01-31T09:30:00.000000001Z","wait":"1h30m0s","side":"sell_short","first":{"price":"1234567890.123456789","count":255},` +
		`"items":[{"price":"0","count":0},{"price":"-0.1","count":0}],"limit":0,"gift":{"price":"0","count":0},"grid":[[null,0],[]]}`
)

var order = jsonform.Message("Order")

func load(t testing.TB) *model.Schema {
	t.Helper()
	schema, err := model.Parse("shop.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

// fields is a struct for the oracle: ids and values by turns.
type fields []any

func (f fields) EncodeMsgpack(e *msgpack.Encoder) error {
	if err := e.EncodeMapLen(len(f) / 2); err != nil {
		return err
	}
	return e.EncodeMulti(f...)
}

func oracle(t *testing.T, value any) []byte {
	t.Helper()
	var b bytes.Buffer
	encoder := msgpack.NewEncoder(&b)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestEveryTypeAgainstAnotherEncoder(t *testing.T) {
	codec := jsonform.New(load(t))
	want := oracle(t, fields{
		1, true, 2, -128, 3, int64(math.MinInt64), 4, uint64(math.MaxUint64), 5, float32(0.1), 6, math.Inf(-1), 7, "é\"\\\n\x1b😀",
		8, "ABCD", 9, []byte{0xfb, 0xff}, 10, time.Date(2030, 1, 31, 9, 30, 0, 1, time.UTC), 11, int64(90 * time.Minute), 12, -2,
		13, fields{1, 255, 2, "1234567890.123456789"}, 14, []any{fields{}, fields{2, "-0.1"}}, 15, 0, 16, fields{},
		17, [][]any{{nil, 0}, {}}, 300, []byte("\x12\x3e\x45\x67\xe8\x9b\x12\xd3\xa4\x56\x42\x66\x14\x17\x40\x00"),
	})
	if got, err := codec.FromJSON(order, []byte(fullOrder)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got  %x, error %v\nwant %x", got, err, want)
	}
	for want, payload := range map[string][]byte{fullOrder: want, emptyOrder: oracle(t, fields{})} {
		if got, err := codec.AppendJSON([]byte("> "), order, payload); err != nil || string(got) != "> "+want {
			t.Errorf("got %s, error %v\nwant  %s", got, err, want)
		}
	}
}

func TestEqualJSONGivesEqualBytes(t *testing.T) {
	codec, seen := jsonform.New(load(t)), map[string]string{}
	for _, spellings := range [][]string{
		{`{}`, "\ufeff {\r\n} ", emptyOrder, `{"first": {"count": null}, "items": null, "small": -0, "double": 0.0, "wait": 0}`},
		{`{"paid":true,"first":{"price":1.5,"count":2}}`, `{"First": {"count": "2", "PRICE": "1.500"}, "paid": true}`},
		{`{"large":9007199254740993}`, `{"large":"9007199254740993"}`, `{"large":9007199254740993.00}`, `{"large":9.007199254740993e15}`},
		{`{"large":9007199254740992}`},
		{`{"order_id":"123e4567-e89b-12d3-a456-426614174000"}`, `{"orderID":"123E4567E89B12D3A456426614174000"}`},
		{`{"side":"sell_short"}`, `{"side":"SellShort"}`, `{"side":-2}`},
		{`{"note":"😀/"}`, `{"\u006eote":"\ud83d\ude00\/"}`},
		{`{"blob":"+/8="}`, `{"blob":"+/8"}`, `{"blob":"-_8"}`},
		{`{"at":"2030-01-31T09:30:00Z"}`, `{"at":"2030-01-31t10:30:00.000+01:00"}`},
		{`{"wait":"90m"}`, `{"wait":"1.5h"}`},
		{`{"double":"NaN"}`, `{"double":"nan"}`},
		{`{"double":-0}`, `{"double":-0.0e1}`},
		{`{"limit":0}`},
		{`{"gift":{}}`, `{"gift":{"count":0}}`},
	} {
		want, _ := codec.FromJSON(order, []byte(spellings[0]))
		for _, text := range spellings {
			if got, err := codec.FromJSON(order, []byte(text)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s: got %x, error %v; want %x", text, got, err, want)
			}
		}
		if other, taken := seen[string(want)]; taken {
			t.Errorf("%s and %s give the same bytes", spellings[0], other)
		}
		seen[string(want)] = spellings[0]
	}
}

var badJSON = map[string]string{
	``:                                   `bad JSON: unexpected end`,
	`{"paid": tru}`:                      `bad JSON at byte 13`,
	`{} {}`:                              `after top-level value`,
	"{\"note\": \"\xff\"}":               `not valid UTF-8`,
	`{"note": "\\\ud83d\u0041"}`:         `note: \ud83d is half`,
	`{"note": "\ud83d\ude00\uDE00"}`:     `note: \ude00 is half`,
	`{"\ud83d": 1}`:                      `\ud83d is half`,
	`{"note": "\ud83d!"}`:                `note: \ud83d is half of a surrogate pair`,
	`{"note": "\ude00\ud83d"}`:           `note: \ude00 is half`,
	`null`:                               `want an object with the fields of Order, found null`,
	`{"pain": true}`:                     `Order has no field "pain"; did you mean "paid"?`,
	`{"Fax": ""}`:                        `the field "Fax" of Order is retired`,
	`{"order_id":null,"orderId":null}`:   `order_id: the field is given twice`,
	`{"items":[{},{},{"price":"1,50"}]}`: `items[2].price: want a decimal number of up to 19 digits, found "1,50"`,
	`{"items":[{"prize":1}]}`:            `items[0]: Item has no field "prize"; did you mean "price"?`,
	`{"items":[null]}`:                   `items[0]: want an object`,
	`{"items":{}}`:                       `items: want an array, found an object`,
	`{"grid":[[],[1,true]]}`:             `grid[1][1]: want a whole number`,
	`{"first":{"price":1e-20}}`:          `first.price: want a decimal`,
	`{"first":{"count":-1}}`:             `first.count: want a whole number from 0 to 255, found -1`,
	`{"small":128}`:                      `small: want a whole number from -128 to 127, found 128`,
	`{"large":1.5}`:                      `large: want a whole number`,
	`{"large":1e999999999}`:              `large: want a whole number`,
	`{"huge":18446744073709551616}`:      `huge: want a whole number from 0 to 18446744073709551615`,
	`{"single":1e39}`:                    `single: 1e39 does not fit float32`,
	`{"double":[]}`:                      `double: want a number, found an array`,
	`{"paid":"true"}`:                    `paid: want true or false`,
	`{"note":5}`:                         `note: want a string, found 5`,
	`{"code":"ééé"}`:                     `code: "ééé" has 6 bytes, and the limit of Code is 4`,
	`{"blob":true}`:                      `blob: want a string of base64`,
	`{"at":"2030-01-31"}`:                `at: want an RFC 3339 time`,
	`{"at":"9999-12-31T23:59:59-01:00"}`: `at: want an RFC 3339 time`,
	`{"wait":5}`:                         `wait: want a duration`,
	`{"order_id":"123"}`:                 `order_id: want a UUID`,
	`{"side":"bye"}`:                     `side: Side has no value "bye"; did you mean "buy"?`,
	`{"side":"lend"}`:                    `side: the value "lend" of Side is retired`,
	`{"side":3}`:                         `side: Side has no value 3; choose from buy, sell_short`,
}

func TestBadJSONIsNamed(t *testing.T) {
	codec := jsonform.New(load(t))
	for text, want := range badJSON {
		if _, err := codec.FromJSON(order, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", text, err, want)
		}
	}
}

func TestPayloadsOfOtherWriters(t *testing.T) {
	codec := jsonform.New(load(t))
	for want, payload := range map[string][]byte{
		`"paid":true,"small":2,`:      oracle(t, fields{2, 1, 99, []any{"new"}, 18, "retired", 2, 2, 1, true}),
		`"side":77,`:                  oracle(t, fields{12, 77}),
		`"side":"lend",`:              oracle(t, fields{12, 3}),
		`"single":3,"double":1e+21,`:  oracle(t, fields{5, 3, 6, 1e21}),
		"\"note\":\"a\ufffdb\",":      oracle(t, fields{7, "a\xffb"}),
		`items[1].count: 256 does no`: oracle(t, fields{14, []any{fields{}, fields{1, 256}}}),
		`at: want a timestamp`:        oracle(t, fields{10, "now"}),
		`ends too soon`:               {0x81, 7, 0xa5, 'a'},
		`1 stray bytes`:               {0x80, 0},
	} {
		got, err := codec.AppendJSON(nil, order, payload)
		if err != nil {
			got = []byte(err.Error())
		}
		if !bytes.Contains(got, []byte(want)) {
			t.Errorf("%x: got %s, want %s in it", payload, got, want)
		}
	}
}

// XML models have codes, and names that differ only in case.
func TestCodesAndLookalikeNames(t *testing.T) {
	schema := load(t)
	schema.Enum("Side").Constants = []model.Constant{
		{Decl: model.Decl{Name: "Buy"}, Number: 1, Code: "B"},
		{Decl: model.Decl{Name: "BUY"}, Number: 2, Code: "Buy"},
		{Decl: model.Decl{Name: "b"}, Number: 3},
	}
	codec, side := jsonform.New(schema), model.Type{Kind: model.EnumKind, Name: "Side"}
	for text, want := range map[string][]byte{`"B"`: {1}, `"Buy"`: {1}, `"BUY"`: {2}, `"b"`: {3}, `"buy"`: nil} {
		if got, err := codec.FromJSON(side, []byte(text)); !bytes.Equal(got, want) {
			t.Errorf("%s: got %v, error %v; want %v", text, got, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	schema := load(t)
	const count = 200_000
	manyEmpty := append(wire.AppendArray(nil, count), bytes.Repeat([]byte{0x80}, count)...)
	schema.Message("Order").Fields[0].Name = strings.Repeat("x", 128)
	if got, err := jsonform.New(schema).AppendJSON(nil, model.Type{Kind: model.ListKind, Elem: &order}, manyEmpty); got != nil || err == nil || !strings.Contains(err.Error(), "over 64 MiB") {
		t.Errorf("got %d bytes, error %v", len(got), err)
	}

	item := jsonform.Message("Item")
	schema.Value("Item").Fields[0].Type = item // as only a damaged schema could have it
	codec := jsonform.New(schema)
	_, printing := codec.AppendJSON(nil, item, []byte{0x80})
	_, packing := codec.FromJSON(item, []byte(strings.Repeat(`{"price":`, 400)+"null"+strings.Repeat("}", 400)))
	for _, err := range []error{printing, packing} {
		if err == nil || !strings.Contains(err.Error(), "nested over 300 deep") {
			t.Errorf("got error %v", err)
		}
	}
}

func TestTypesWithNoJSON(t *testing.T) {
	codec := jsonform.New(load(t))
	for _, bad := range []model.Type{jsonform.Message("Nothing"), {Kind: "complex"}, {Kind: model.ListKind}, {Kind: model.SetKind, Key: &order}} {
		_, packing := codec.FromJSON(bad, []byte("{}"))
		if _, printing := codec.AppendJSON(nil, bad, []byte{0x80}); packing == nil || printing == nil {
			t.Errorf("%v: got errors %v and %v", bad, packing, printing)
		}
	}
}

// Whatever is taken prints as JSON that gives the same bytes, even after
// encoding/json has sorted its keys and respelled its strings.
func FuzzFromJSON(f *testing.F) {
	codec := jsonform.New(load(f))
	f.Add([]byte(fullOrder))
	for text := range badJSON {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		payload, err := codec.FromJSON(order, text)
		if err != nil {
			return
		}
		printed, err := codec.AppendJSON(nil, order, payload)
		if err != nil {
			t.Fatal(err)
		}
		for _, same := range [][]byte{printed, respell(t, printed), respell(t, bytes.TrimPrefix(text, []byte("\ufeff")))} {
			if again, err := codec.FromJSON(order, same); err != nil || !bytes.Equal(again, payload) {
				t.Fatalf("%s: got %x, error %v; want %x", same, again, err, payload)
			}
		}
	})
}

func respell(t *testing.T, text []byte) []byte {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	text, err := json.MarshalIndent(value, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func FuzzAppendJSON(f *testing.F) {
	codec := jsonform.New(load(f))
	full, _ := codec.FromJSON(order, []byte(fullOrder))
	f.Add(full)
	f.Fuzz(func(t *testing.T, payload []byte) {
		text, err := codec.AppendJSON(nil, order, payload)
		if err != nil {
			return
		}
		if !json.Valid(text) || bytes.ContainsAny(text, "\r\n") {
			t.Fatalf("%q is not a line of JSON", text)
		}
		// Input is stricter than output: it refuses a retired enum value, for one.
		if packed, err := codec.FromJSON(order, text); err == nil {
			if again, err := codec.AppendJSON(nil, order, packed); err != nil || !bytes.Equal(again, text) {
				t.Fatalf("got %s, error %v; want %s", again, err, text)
			}
		}
	})
}
