package journal

import (
	"bytes"
	"errors"
	"io"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/model/wire"
)

// A sync point is a block among a segment's records that says how far the
// journal had been fsynced when it was written. One that follows a bad block
// proves that the block was once whole on disk, even if the marks are older.
//
// It has a fixed size, so it can be found with no sound block before it. It
// holds its own offset, so a copy inside a message is not taken for one.
const syncPointBytes = block.Overhead + 2*fixedUintBytes

func appendSyncPoint(b []byte, synced uint64, offset int64) []byte {
	start := len(b)
	b = block.Begin(b, kindSyncPoint)
	b = appendFixedUint(b, synced)
	b = appendFixedUint(b, uint64(offset))
	block.Seal(b[start:])
	return b
}

// parseSyncPoint reads the sync point at the start of b, which is at an offset in its file.
func parseSyncPoint(b []byte, offset int64) (synced uint64, ok bool) {
	found, err := block.Parse(b, syncPointBytes)
	if err != nil || found.Kind() != kindSyncPoint {
		return 0, false
	}
	r := wire.NewReader(found.Body())
	synced = r.Uint(64)
	ok = r.Uint(64) == uint64(offset) && r.Finish() == nil
	return synced, ok
}

// searchSyncPoints returns the highest sequence that any sync point in a file vouches for.
func searchSyncPoints(files vfs.FS, name string) (highest uint64, err error) {
	file, err := files.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()

	const lengthAndItsChecksum = 8
	signature := appendSyncPoint(nil, 0, 0)[:lengthAndItsChecksum]
	const stride = 64 << 10
	buffer := make([]byte, stride+syncPointBytes) // windows overlap, so that none is cut in two
	for start := int64(0); ; start += stride {
		n, err := file.ReadAt(buffer, start)
		window := buffer[:n]
		for at := 0; ; at++ {
			skipped := bytes.Index(window[at:], signature)
			if skipped < 0 {
				break
			}
			at += skipped
			if synced, ok := parseSyncPoint(window[at:], start+int64(at)); ok {
				highest = max(highest, synced)
			}
		}
		if errors.Is(err, io.EOF) {
			return highest, nil
		} else if err != nil {
			return 0, err
		}
	}
}
