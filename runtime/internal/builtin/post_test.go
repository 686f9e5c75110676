package builtin_test

import (
	"reflect"
	"testing"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/runtime/internal/builtin"
)

func FuzzParsePost(f *testing.F) {
	f.Add((&builtin.Post{Partition: 7, TraceParent: "t", Ticket: "1.2.x", Outcome: frame.Refused, Payload: []byte("fields")}).AppendTo(nil))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		post, err := builtin.ParsePost(encoded)
		if err != nil {
			return
		}
		again, err := builtin.ParsePost(post.AppendTo(nil))
		if err != nil || !reflect.DeepEqual(again, post) || builtin.PartitionOfPost(encoded) != post.Partition {
			t.Errorf("%+v came back as %+v, error %v", post, again, err)
		}
	})
}
