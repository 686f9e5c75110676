package ship

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/vfstest"
	"github.com/tandem-platform/tandem/journal"
)

func TestABundleThatWouldOutgrowTheLimitIsRefused(t *testing.T) {
	// A frame's header, with a window of 1 KiB and a size of 1 GiB, and an empty last block.
	bundle := []byte{0x28, 0xb5, 0x2f, 0xfd, 0x80, 0, 0, 0, 0, 0x40, 1, 0, 0}
	if _, err := Unpack(nil, bundle); err == nil || !bytes.Contains([]byte(err.Error()), []byte("exceeds")) {
		t.Errorf("got %v", err)
	}
}

// Whatever a stage accepts must be a snapshot that the journal can open.
func FuzzStage(f *testing.F) {
	chunk := block.Append(nil, journal.KindChunk, []byte("rows"))
	f.Add(append(chunk, chunk...))
	f.Add(chunk[:len(chunk)-1])
	f.Add(block.Append(nil, journal.KindRecord, nil))
	f.Fuzz(func(t *testing.T, blocks []byte) {
		options := journal.Options{FS: vfstest.NewDisk(rand.New(rand.NewPCG(1, 1))), Dir: "journal"}
		stage, err := NewStage(options, journal.Position{Epoch: 1, Seq: 9})
		if err != nil {
			t.Fatal(err)
		}
		defer stage.Close()
		bundle, err := pack(nil, blocks)
		if err != nil || stage.Add(bundle) != nil {
			return
		}
		if err := stage.Install(); err != nil {
			t.Fatal(err)
		}
		var read []byte
		_, _, err = journal.Open(options, journal.Replay{Chunk: func(ops []byte) error {
			read = block.Append(read, journal.KindChunk, ops)
			return nil
		}})
		if err != nil || !bytes.Equal(read, blocks) {
			t.Errorf("%x was staged, and %x read back; error %v", blocks, read, err)
		}
	})
}
