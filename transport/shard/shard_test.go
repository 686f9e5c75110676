package shard_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/transport/shard"
)

func ExampleOf() {
	p := shard.Of([]byte("abc"))
	fmt.Println(p, shard.OwnersAmong(2)[p], shard.OwnersAmong(3)[p])
	// Output: 409 0 2
}

// Stored data rests on these, so they can never change.
func TestOwnersAreFixedEvenAndMoveOnlyToNewShards(t *testing.T) {
	three := shard.OwnersAmong(3)
	if got := []uint8{three[340], three[341], three[511], three[512], three[853], three[854]}; !slices.Equal(got, []uint8{0, 2, 2, 1, 1, 2}) {
		t.Errorf("the owners at the edges are %v", got)
	}
	digest, before := xxhash.New(), shard.OwnersAmong(1)
	for count := 2; count <= shard.MaxShards; count++ {
		owners, sizes := shard.OwnersAmong(count), make([]int, count)
		for p, owner := range owners {
			if sizes[owner]++; owner != before[p] && int(owner) != count-1 {
				t.Fatalf("among %d, partition %d has moved between old shards", count, p)
			}
		}
		if slices.Max(sizes)-slices.Min(sizes) > 1 {
			t.Fatalf("among %d, shards have from %d to %d", count, slices.Min(sizes), slices.Max(sizes))
		}
		_, _ = digest.Write(owners[:])
		before = owners
	}
	if got := digest.Sum64(); got != 17710641537065671830 {
		t.Errorf("the owners have changed: their hash is %d", got)
	}
}

const source = `
model: m
enums: {Side: {values: {buy: 1, sell: -2}}}
values: {Who: {fields: {name: string}}}
messages:
  Nested: {key: who.name, fields: {size: uint8, who: Who, urgent: bool, price: float64}}
  Narrow: {key: n, fields: {n: int8}}
  Wide: {key: n, fields: {n: uint64}}
  Sided: {key: side, fields: {side: Side, size: uint8}}
  Unique: {key: id, fields: {id: uuid}}
  Plain: {}
channels:
  all: {messages: [Nested, Narrow, Wide, Sided, Unique, Plain], broadcast: true}
  one: {messages: [Plain]}
`

func load(t testing.TB) *model.Schema {
	schema, err := model.Parse("m.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func encode(t *testing.T, schema *model.Schema, text string) (uint32, []byte) {
	name, fields, _ := strings.Cut(text, " ")
	payload, err := jsonform.New(schema).FromJSON(jsonform.Message(name), []byte(fields))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Message(name).ID, payload
}

func TestPartitionsFollowFromTheDocumentedBytes(t *testing.T) {
	schema := load(t)
	routing, err := shard.DecodeRouting(new(shard.NewRouting(schema, schema.Channel("all"))).Encode())
	if err != nil {
		t.Fatal(err)
	}
	for message, key := range map[string]string{
		`Nested {"size": 3, "who": {"name": "abc"}}`: "abc",
		`Nested {"size": 3}`:                         "",
		`Narrow {"n": 5}`:                            "\x00\x00\x00\x00\x00\x00\x00\x05",
		`Wide {"n": 5}`:                              "\x00\x00\x00\x00\x00\x00\x00\x05",
		`Wide {}`:                                    "\x00\x00\x00\x00\x00\x00\x00\x00",
		`Sided {"side": "sell"}`:                     "\xff\xff\xff\xff\xff\xff\xff\xfe",
		`Unique {"id": "61616161-6161-6161-6161-616161616161"}`: "aaaaaaaaaaaaaaaa",
	} {
		messageType, payload := encode(t, schema, message)
		if got, want := routing.Partition(messageType, payload), shard.Of([]byte(key)); got != want {
			t.Errorf("%s is in partition %d, want %d", message, got, want)
		}
		if allocations := testing.AllocsPerRun(10, func() { routing.Partition(messageType, payload) }); allocations > 0 {
			t.Errorf("routing %s allocates %v times", message, allocations)
		}
	}
	plain := schema.Message("Plain").ID
	if routing.Partition(plain, nil) != shard.Broadcast || new(shard.NewRouting(schema, schema.Channel("one"))).Partition(plain, nil) != shard.Keyless {
		t.Error("a message with no key is not a broadcast on just the channel that says so")
	}
}

func TestFilters(t *testing.T) {
	schema := load(t)
	messages := []string{`Nested {"size": 3, "who": {"name": "a&b"}, "urgent": true}`, `Nested {}`, `Sided {"side": "sell", "size": 3}`, `Narrow {"n": -1}`}
	for text, want := range map[string]string{
		"size=3":                   "0 2",
		"size=0&size=3":            "0 1 2",
		"size=3&@type=Sided":       "2",
		"who.name=a%26b":           "0",
		"urgent=false":             "1",
		"side=sell&side=buy":       "2",
		"n=-1":                     "3",
		"@type=Narrow&@type=Sided": "2 3",
		"@type=Nestd":              `did you mean "Nested"?`,
		"@type=Sided&side=sel":     `did you mean "sell"?`,
		"price=1":                  "compares only",
		"size=three":               "invalid syntax",
		"side=sell&urgent=true":    "no message could pass",
		"%":                        "invalid URL escape",
	} {
		var passed []string
		filter, err := shard.ParseFilter(schema, schema.Channel("all"), text)
		for i := 0; err == nil && i < len(messages); i++ {
			if filter.Passes(encode(t, schema, messages[i])) {
				passed = append(passed, fmt.Sprint(i))
			}
		}
		if got := strings.Join(passed, " "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s passes %q, with error %v; want %s", text, got, err, want)
		}
	}
}

func FuzzParsers(f *testing.F) {
	schema := load(f)
	for _, seed := range []string{"a:1,b:2/:3", "size=3&@type=Sided", new(shard.NewRouting(schema, nil)).Encode()} {
		f.Add(seed, []byte{0x81, 1, 5})
	}
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		if layout, err := shard.ParseLayout(text); err == nil {
			if again, err := shard.ParseLayout(layout.String()); err != nil || again.String() != layout.String() {
				t.Errorf("%q comes back as %q, error %v", layout, again, err)
			}
		}
		routing, _ := shard.DecodeRouting(text)
		filter, _ := shard.ParseFilter(schema, schema.Channel("all"), text)
		for _, m := range schema.Messages {
			if p := routing.Partition(m.ID, payload); p > shard.Keyless {
				t.Errorf("there is no partition %d", p)
			}
			if filter != nil {
				filter.Passes(m.ID, payload)
			}
		}
	})
}
