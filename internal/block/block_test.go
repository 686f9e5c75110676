package block_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/tandem-platform/tandem/internal/block"
)

func TestScannerReturnsBlocksOfEverySize(t *testing.T) {
	sizes := []int{0, 1, 4096, 3 << 20, 5, 300_000}
	var stream []byte
	for i, size := range sizes {
		stream = block.Append(stream, block.Kind(i), bytes.Repeat([]byte{byte(i)}, size))
	}
	for _, source := range []io.Reader{bytes.NewReader(stream), iotest.HalfReader(bytes.NewReader(stream)), iotest.DataErrReader(bytes.NewReader(stream))} {
		scanner := block.NewScanner(source, 3<<20)
		for i, size := range sizes {
			if b, err := scanner.Next(); err != nil || b.Kind() != block.Kind(i) || !bytes.Equal(b.Body(), bytes.Repeat([]byte{byte(i)}, size)) {
				t.Fatalf("block %d has %d bytes, error %v", i, len(b), err)
			}
		}
		if _, err := scanner.Next(); !errors.Is(err, io.EOF) || scanner.Offset() != int64(len(stream)) {
			t.Errorf("the end is at %d, error %v", scanner.Offset(), err)
		}
	}
}

func TestALargeBlockIsRefusedFromItsHeader(t *testing.T) {
	_, err := block.Parse(block.Append(nil, 1, make([]byte, 101))[:block.Overhead], 100)
	if err == nil || err.Error() != "a block of 101 bytes is over the limit of 100" {
		t.Errorf("got error %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(block.Append(nil, 1, []byte("body")))
	f.Fuzz(func(t *testing.T, input []byte) {
		if b, err := block.Parse(input, 1<<10); err == nil && !bytes.HasPrefix(input, block.Append(nil, b.Kind(), b.Body())) {
			t.Errorf("%x is not how its content is framed", input)
		}
	})
}
