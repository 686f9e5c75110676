package frame

import (
	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/transport"
)

// Proof is what a sender wants kept with its watermark, from the next batch until the watermark passes At.
type Proof struct {
	At    transport.Position
	Value transport.Proof
}

// AppendTo appends the frame.
func (p Proof) AppendTo(b []byte) []byte {
	start := len(b)
	b = appendProof(p.At.AppendTo(block.Begin(b, KindProof)), p.Value)
	block.Seal(b[start:])
	return b
}

// ParseProof reads a frame of KindProof.
func ParseProof(b block.Block) (Proof, error) {
	r := wire.NewReader(b.Body())
	p := Proof{At: journal.ReadPosition(r), Value: readProof(r)}
	return p, r.Finish()
}

func appendProof(b []byte, p transport.Proof) []byte { return p[1].AppendTo(p[0].AppendTo(b)) }

func readProof(r *wire.Reader) transport.Proof {
	return transport.Proof{journal.ReadPosition(r), journal.ReadPosition(r)}
}
