package model_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tandem-platform/tandem/model"
)

var update = flag.Bool("update", false, "rewrite the expected messages")

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parse(t testing.TB, source string) *model.Schema {
	t.Helper()
	schema, err := model.Parse("m.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestMistakes(t *testing.T) {
	paths, _ := filepath.Glob("testdata/bad-*.yaml")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		_, err := model.Parse(filepath.Base(path), []byte(read(t, path)))
		got, golden := fmt.Sprintln(err), strings.TrimSuffix(path, ".yaml")+".txt"
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if want := read(t, golden); got != want {
			t.Errorf("got:\n%swant:\n%s", got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	var nested, wide strings.Builder
	for i := range 20 {
		fmt.Fprintf(&nested, "  V%d: {fields: {f: {id: 1, type: V%d}}}\n", i, i+1)
	}
	for i := range 1025 {
		fmt.Fprintf(&wide, "f%d: {id: %d, type: bool}, ", i, i+1)
	}
	for source, want := range map[string]string{
		"model: m\nvalues:\n" + nested.String() + "  V20: {}":      "nested more than 16 deep",
		"model: m\nvalues: {V: {fields: {" + wide.String() + "}}}": "over the limit of 1024",
		"model: m\n#" + strings.Repeat("x", 1<<20):                 "over the limit of 1 MiB",
		"model: " + strings.Repeat("[", 100_000):                   "not valid YAML",
	} {
		if _, err := model.Parse("m.yaml", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	clean := read(t, "testdata/good.yaml")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, source := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), utf16, "---\n\n" + clean + "...\n"} {
		if got := parse(t, source); got.Encode() != parse(t, clean).Encode() || got.Message("Order").Doc != "Größe matters." {
			t.Errorf("%.20q gives %s", source, got.Encode())
		}
	}
}

func TestBreaks(t *testing.T) {
	source := read(t, "testdata/good.yaml")
	old, err := model.Decode(parse(t, source).Encode())
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ from, to, want string }{
		{"Price", "Cost", ""},
		{"max: 15", "max: 31", ""},
		{"sell: 2", "sell: 2, hold: 3", ""},
		{"      side:", "      note: {id: 4, type: string}\n      side:", ""},
		{"model: shop", "model: mall", "the data belongs to model shop, not mall"},
		{"max: 15", "max: 7", "field Item.sku (id 1) was Sku, which its Sku cannot hold; field Order.sku (id 1) was Sku, which its Sku cannot hold"},
		{"type: int64", "type: string", "field Price.cents (id 1) was int64, which its string cannot hold"},
		{"side: {id: 3", "side: {id: 4", "field Order.side (id 3) is gone"},
		{"Order:\n    id: 1", "Order:\n    id: 2", "message Order (id 1) is gone"},
		{"orders:", "sales:", "channel orders (id 1) is gone, or has another name or id"},
		{"Shop:\n    id: 1", "Shop:\n    id: 3", "the state's root is no longer entity Shop (id 1); entity Shop (id 1) is gone"},
	} {
		if got := strings.Join(parse(t, strings.ReplaceAll(source, c.from, c.to)).Breaks(old), "; "); got != c.want {
			t.Errorf("%q to %q breaks %q, want %q", c.from, c.to, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.yaml")
	for _, path := range paths {
		f.Add(read(f, path))
	}
	f.Fuzz(func(t *testing.T, source string) {
		schema, err := model.Parse("m.yaml", []byte(source))
		if err != nil {
			if !errors.As(err, new(model.Problems)) {
				t.Fatalf("%v has no position", err)
			}
			return
		}
		if stored, err := model.Decode(schema.Encode()); err != nil || len(schema.Breaks(stored)) > 0 {
			t.Fatalf("a schema cannot read its own data: %v", err)
		}
	})
}
