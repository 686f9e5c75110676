package sqs

import (
	"reflect"
	"testing"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

func FuzzMetadata(f *testing.F) {
	f.Add(metadata{[]wire.Attribute{{Name: "a", Type: "Number", Text: []byte("1")}, {Name: "b", Type: "Binary", Binary: []byte{0}}}, []byte("Root=1")}.encode())
	f.Fuzz(func(t *testing.T, stored []byte) {
		if first, err := decodeMetadata(stored); err == nil {
			if second, err := decodeMetadata(first.encode()); err != nil || !reflect.DeepEqual(first, second) {
				t.Errorf("%+v became %+v, %v", first, second, err)
			}
		}
	})
}
