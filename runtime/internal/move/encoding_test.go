package move_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport/shard"
)

// expectEncoding holds the names of the fields, which only a new version may change.
func expectEncoding[T move.Step | move.Answer](t *testing.T, message T, want string) {
	t.Helper()
	got, err := move.Encode(&message)
	if err != nil || string(got) != want {
		t.Errorf("got %q, error %v\nwant %q", got, err, want)
	}
	decoded, err := move.Decode[T]([]byte(want))
	if err != nil || !reflect.DeepEqual(decoded, message) {
		t.Errorf("got %+v, error %v\nwant %+v", decoded, err, message)
	}
}

func TestVersionTwo(t *testing.T) {
	expectEncoding(t, move.Step{
		Action: move.Import, Plan: move.Plan{Generation: 1, Count: 2, Next: "a:1", Run: 3}, Phase: move.Copying,
		Series: 4, Number: 5, From: 6, To: 7, Limit: 8, Data: []byte{0xff}, Broadcasts: 9,
	}, "\x02\x8a\xa6action\xa6import\xa4plan\x84\xaageneration\x01\xa5count\x02\xa4next\xa3a:1\xa3run\x03\xa5phase\x02"+
		"\xa6series\x04\xa6number\x05\xa4from\x06\xa2to\x07\xa5limit\x08\xa4data\xc4\x01\xff\xaabroadcasts\x09")
	expectEncoding(t, move.Answer{
		Refusal: "no", Data: []byte{0xff}, Done: true, Misplaced: move.Misplaced{Count: 1, Examples: []string{"k"}},
		Standing: move.Standing{Place: shard.Place{Index: 1, Count: 2, Generation: 3}, Layout: "a", Phase: move.Paused, Next: "b", Run: 4},
		Leader:   8, Schema: 5, Unsaid: []string{"f"}, Broadcasts: 6, Waiting: []move.Backlog{{Channel: "c", Messages: 7}}, Synced: true, Shipped: true, Groups: []string{"g"},
	}, "\x02\x8d\xa7refusal\xa2no\xa4data\xc4\x01\xff\xa4done\xc3\xa9misplaced\x82\xa5count\x01\xa8examples\x91\xa1k"+
		"\xa8standing\x85\xa5place\x83\xa5index\x01\xa5count\x02\xaageneration\x03\xa6layout\xa1a\xa5phase\x01\xa4next\xa1b\xa3run\x04"+
		"\xa6leader\x08\xa6schema\x05\xa6unsaid\x91\xa1f\xaabroadcasts\x06\xa7waiting\x91\x82\xa7channel\xa1c\xa8messages\x07\xa6synced\xc3\xa7shipped\xc3\xa6groups\x91\xa1g")
}

func TestOtherVersionsAreRefused(t *testing.T) {
	for step, want := range map[string]string{
		`{"action":"describe"}`: "not version 1; use the tandem command of the node's own release",
		"\x03\x80":              "not version 3",
		"\x02\xdd\xff":          "malformed",
		"":                      "empty",
	} {
		_, err := move.Decode[move.Step]([]byte(step))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", step, err, want)
		}
	}
}
