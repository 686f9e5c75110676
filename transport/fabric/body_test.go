package fabric

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/transport"
)

const shop = `
model: shop
messages:
  Order: {id: 1, key: sku, fields: {sku: {id: 1, type: string}}}
  Close: {id: 2}
channels:
  orders: {id: 1, messages: [Order, Close]}
`

var (
	order     = transport.Message{Type: 1, Payload: []byte("\x81\x01\xa3tea")}
	someStamp = stamp{publisher: []byte("till"), position: transport.Position{Epoch: 2, Seq: 17}}
)

func orders(t testing.TB, broker Broker, params string) *Channel {
	t.Helper()
	schema, err := model.Parse("shop.yaml", []byte(shop))
	if err != nil {
		t.Fatal(err)
	}
	topic, err := Parse("test://:1/orders?"+params, Driver{Scheme: "test", Open: func(Address) (Broker, error) { return broker, nil }})
	if err != nil {
		t.Fatal(err)
	}
	c, err := topic.Carrying(schema, "orders")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestVersion1OfEachFormat(t *testing.T) {
	for params, want := range map[string]string{
		"":            "\xc1\x01\xa4shop\xc4\x04till\xc2\x02\x11\x01\x81\x01\xa3tea",
		"format=json": `{"tandem":1,"publisher":"till","position":"2:17","type":"Order","message":{"sku":"tea"}}`,
	} {
		if got := orders(t, nil, params).appendBody(nil, &someStamp, order); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
		s := sorter{channel: orders(t, nil, "type=Close")}
		for range 2 { // the second time, its head is known
			if a := s.sort(&Record{Body: []byte(want)}); a.source != "till" || a.message.Position != someStamp.position || a.message.Type != 1 || !bytes.Equal(a.message.Payload, order.Payload) {
				t.Errorf("%q was read as %+v", want, a)
			}
		}
	}
}

func TestWhatCannotBeReadSaysWhy(t *testing.T) {
	s := sorter{channel: orders(t, nil, "")}
	for body, want := range map[string]string{
		`{"type":"Order","message":{"sku":"tea"}}`: "<nil>",
		``:                                     "not JSON",
		`{"sku":"tea"}`:                        "add type=NAME",
		`{"type":"Ordr","message":{}}`:         "Order",
		`{"type":"Order","message":{"sku":1}}`: "sku",
		`{"tandem":2}`:                         "version 2",
		`{"tandem":1,"publisher":"a.b","position":"1:1"}`:                                              "malformed",
		"\xc1\x01\xa4bank\xc4\x04till\xc2\x02\x11\x01\x80":                                             `model "bank"`,
		"\xc1\x01\xa4shop\xc4\x04till\xc2\x02\x00\x01\x80":                                             "malformed",
		strings.Repeat("[", 1<<20):                                                                     "not JSON",
		strings.Repeat(" ", maxJSONBytes+1):                                                            "over the limit",
		"\xc1\x01\xa4shop\xc4\x01t\xc2\x02\x11\x01" + strings.Repeat("x", transport.MaxMessageBytes+1): "4 MiB",
	} {
		m := s.read([]byte(body))
		if got := fmt.Sprint(transport.WhyUnreadable(m)); !strings.Contains(got, want) || len(m.Payload) > transport.MaxMessageBytes {
			t.Errorf("%.60q: got %s in %d bytes, want %q", body, got, len(m.Payload), want)
		}
	}
}

func TestABinaryBodyIsReadWithoutAllocating(t *testing.T) {
	s := sorter{channel: orders(t, nil, "")}
	record := Record{Body: s.channel.appendBody(nil, &someStamp, order)}
	if allocations := testing.AllocsPerRun(10, func() { s.sort(&record) }); allocations != 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}

func FuzzAKnownHeadChangesNothing(f *testing.F) {
	c := orders(f, nil, "")
	known := c.appendBody(nil, &someStamp, order)
	f.Add(known)
	f.Add(orders(f, nil, "format=json").appendBody(nil, &someStamp, order))
	f.Fuzz(func(t *testing.T, body []byte) {
		fresh, primed := sorter{channel: c}, sorter{channel: c}
		primed.read(known)
		if got, want := primed.sort(&Record{Body: body}), fresh.sort(&Record{Body: body}); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
