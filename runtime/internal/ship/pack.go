// Package ship moves a journal from one site's disk to another's: it reads
// compressed bundles of records or of a snapshot, stages a snapshot beside the
// journal that it will replace, and sets aside records that would be lost with it.
//
// Calls block, so a node makes them on a worker. Nothing here knows of sockets or of who leads.
package ship

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/tandem-platform/tandem/journal"
)

const (
	// MaxBundleBytes is the limit on a bundle, packed or not: it ends with the block that fills it.
	MaxBundleBytes = journal.MaxBlockBytes + 4<<20

	windowBytes = 256 << 10
)

// Both are safe for concurrent use, and cost a node with no other site nothing.
// Every block has its own checksum.
var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowBytes), zstd.WithEncoderCRC(false))
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBundleBytes))
	})
)

func pack(b, blocks []byte) ([]byte, error) {
	e, err := encoder()
	if err != nil {
		return b, err
	}
	return e.EncodeAll(blocks, b), nil
}

// Unpack appends a bundle's blocks, which are yet to be checked.
func Unpack(b, bundle []byte) ([]byte, error) {
	d, err := decoder()
	if err == nil {
		b, err = d.DecodeAll(bundle, b)
	}
	if err != nil {
		return nil, fmt.Errorf("unpacking a bundle: %w", err)
	}
	return b, nil
}
