package main

import (
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/glue"
)

type (
	benchKey    [48]byte // as a vehicle's id
	benchFields [8]int64
)

type benchRef = glue.Ref[benchKey, benchFields]

const benchEntities = 2_000_000

func keyOf(i int) benchKey { return benchKey{byte(i), byte(i >> 8), byte(i >> 16), byte(i >> 24)} }

// BenchmarkLookup sets the state's own hash table beside Go's map.
func BenchmarkLookup(b *testing.B) {
	b.Run("state", func(b *testing.B) {
		before, s := heapBytes(), new(glue.State)
		root := glue.NewTable(s, glue.Entity[glue.NoKey, struct{}]{ID: 1, Root: true})
		table := glue.NewTable(s, glue.Entity[benchKey, benchFields]{ID: 2, Key: glue.Codec[benchKey]{Read: func(*wire.Reader, *benchKey) {}}})
		glue.AddEntities(root, 1, table, func(ref benchRef) benchRef { return ref })
		for i := range benchEntities {
			glue.Collection[benchKey, benchRef](root.At(0), 0).GetOrAdd(keyOf(i))
			s.Store.Commit()
		}
		entities := glue.Collection[benchKey, benchRef](root.At(0), 0)
		timeLookups(b, before, func(key benchKey) int64 {
			entity, _ := entities.Get(key)
			return entity.Read()[0]
		})
	})
	b.Run("map", func(b *testing.B) {
		before, entities := heapBytes(), map[benchKey]*benchFields{}
		for i := range benchEntities {
			entities[keyOf(i)] = new(benchFields)
		}
		timeLookups(b, before, func(key benchKey) int64 { return entities[key][0] })
	})
}

var heapBytes = testkit.HeapBytes

func timeLookups(b *testing.B, heapBefore uint64, get func(benchKey) int64) {
	start := time.Now()
	size := heapBytes() - heapBefore
	collection := time.Since(start)
	for i := 0; b.Loop(); i++ {
		get(keyOf(i * 1_000_003 % benchEntities))
	}
	b.ReportMetric(float64(size)/benchEntities, "B/entity")
	b.ReportMetric(collection.Seconds()*1000, "ms/collection")
}
