package kafka

import (
	"math/bits"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// fetchPool lets a client reuse what it decodes fetches into. A node's heap is
// small, so without the pool the garbage collector would run almost constantly.
type fetchPool struct {
	records slicePool[kgo.Record]
	bytes   slicePool[byte]
}

const guessedCompression = 4

func (p *fetchPool) GetRecords(n int) []kgo.Record { return p.records.get(n) }
func (p *fetchPool) PutRecords(used []kgo.Record)  { p.records.put(used) }

func (p *fetchPool) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	return p.bytes.get(guessedCompression * len(compressed))
}

func (p *fetchPool) PutDecompressBytes(used []byte) { p.bytes.put(used) }

// slicePool keeps slices with room for at least 2ⁱ in its pool i.
type slicePool[T any] [bits.UintSize]sync.Pool

func (p *slicePool[T]) get(room int) []T {
	class := bits.Len(uint(max(room, 1) - 1))
	if found, ok := p[class].Get().(*[]T); ok {
		return (*found)[:0]
	}
	return make([]T, 0, 1<<class)
}

func (p *slicePool[T]) put(used []T) { p[bits.Len(uint(max(cap(used), 1)))-1].Put(&used) }
