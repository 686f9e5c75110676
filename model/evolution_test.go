package model_test

import (
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
)

func TestWhatAChangeMeansForARollbackAndForJSON(t *testing.T) {
	old := edited(t)
	for _, c := range []struct {
		change         []string
		rollback, json string
	}{
		{change: []string{"      side:", "      note: string\n      side:", "[small, large]", "[small, large, vast]", "      weight:", "      tags: set<string>\n      weight:"}},
		{change: []string{"size: Size", "bulk: {type: Size, was: size}", "Cancel:", "Abort: {was: Cancel}", "Cancel,", "Abort,", "[small, large]", "{tiny: {was: small}, large: }"}},
		{change: []string{"type: map<Item>", "type: ordered_map<Item>", "float32, index: true", "float32", "key: sku", "key: sku\n    version: 2"}},
		{change: []string{"cents", "pence"}, json: `field Price.cents is now pence; to keep its name in JSON, give it "was: cents"`},
		{change: []string{"buy", "bid"}, json: "enum value Side.buy is now bid"},
		{change: []string{"Receipt", "Slip"}, json: "message Receipt is now Slip"},
		{change: []string{"      side:", "      count: {type: int8, min: 1}\n      side:"}, json: "field Order.count is new, and callers must give it"},
		{change: []string{"type: int32}", "type: int32, max: 5}"}, json: "field Price.cents has stricter rules"},
		{change: []string{"orders: {id: 1,", "orders: {id: 1, direction: in,"}, json: "channel orders is now closed to some"},
		{change: []string{"size: Size", "size: {type: Size, retired: true}"}, rollback: "field Order.size has been retired", json: "callers must first stop using it"},
		{change: []string{"text: bytes", "text: {type: bytes, retiring: true}"}, rollback: "field Note.text is being retired"},
		{change: []string{"int32", "int64"}, rollback: "field Price.cents has been widened from int32 to int64"},
		{change: []string{"max: 15", "max: 31"}, rollback: "field Shop.stock has been widened"},
		{change: []string{"index: unique", "index: true"}, rollback: "field Item.barcode is no longer unique"},
		{change: []string{"    doc: Größe", "    key: sku\n    doc: Größe"}, rollback: "message Order has been given a key"},
	} {
		now := stored(t, edited(t, c.change...))
		expect := func(got []string, want string) {
			if text := strings.Join(got, "\n"); !strings.Contains(text, want) || want == "" && text != "" {
				t.Errorf("%q gives %q, want %q", c.change, got, want)
			}
		}
		expect(now.Breaks(old), "")
		expect(now.BarsRollback(old), c.rollback)
		expect(now.BreaksJSON(old), c.json)
	}
}

func TestARenameKeepsItsJSONAndAnswersToBothNames(t *testing.T) {
	codec := jsonform.New(parse(t, "model: m\nenums: {E: {values: {tiny: {was: small}}}}\nmessages: {New: {was: Old, fields: {bulk: {type: E, was: size}}}}").Outward())
	for _, text := range []string{`{"size": "small"}`, `{"bulk": "tiny"}`} {
		payload, err := codec.FromJSON(jsonform.Message("Old"), []byte(text))
		if got, _ := codec.AppendJSON(nil, jsonform.Message("Old"), payload); err != nil || string(got) != `{"size":"small"}` {
			t.Errorf("%s gives %s, error %v", text, got, err)
		}
	}
}

func TestMistakesInChangingAModel(t *testing.T) {
	for source, want := range map[string]string{
		"messages: {M: {fields: {a: {type: bool, was: b}, b: bool}}}": "a was b, which b answers to now",
		"messages: {M: {fields: {a: {type: bool, was: [b]}}}}":        "was",
		"messages: {M: {fields: {a: {type: bool, retiring: true}}}}":  "cannot be retiring",
		"entities: {R: {version: 2}}\nstate: R":                       "is the state's root, which has no version",
	} {
		if _, err := model.Parse("m.yaml", []byte("model: m\n"+source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives error %v, want %q", source, err, want)
		}
	}
}
