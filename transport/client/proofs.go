package client

import (
	"slices"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/transport"
)

// Past this many unacked proofs, the newest takes the place of the one before it.
const maxProofs = 4096

// Prove gives the proof for the messages that are sent next, up to the position at. The app stores it
// in the same record as their effects. So the stored proof is never of an earlier position than the
// stored watermark. If at is the position that the Forwarder has already reached, the app stores the
// proof at once.
func (f *Forwarder) Prove(at transport.Position, proof transport.Proof) {
	s := &f.stream
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, w := range s.windows {
		w.proofs.add(frame.Proof{At: at, Value: proof})
	}
	if at == s.last {
		s.reach(at)
	}
}

// Proof returns the proof that the app had for this name when the Forwarder connected, or zero.
func (f *Forwarder) Proof() transport.Proof { return f.stream.proof }

// Highest returns the furthest position that any partition had reached when the Forwarder connected.
// It is after Resume's if a reshard has brought together partitions that had got to different places.
func (f *Forwarder) Highest() transport.Position { return f.stream.highest }

// proofs are those that one shard may yet need, in order of position.
type proofs struct {
	unacked []frame.Proof
	written transport.Position // of the last proof that the current connection has been sent
}

func (p *proofs) add(proof frame.Proof) {
	if len(p.unacked) >= maxProofs {
		p.unacked = p.unacked[:maxProofs-1]
	}
	p.unacked = append(p.unacked, proof)
}

// search returns the index of the first proof that covers a position.
func (p *proofs) search(at transport.Position) int {
	i, _ := slices.BinarySearchFunc(p.unacked, at, func(proof frame.Proof, at transport.Position) int { return compare(proof.At, at) })
	return i
}

func (p *proofs) acknowledge(at transport.Position) {
	p.unacked = slices.Delete(p.unacked, 0, p.search(at))
}

// appendCovering appends the first proof that covers a position, unless the connection has had it.
func (p *proofs) appendCovering(frames []byte, at transport.Position) []byte {
	i := p.search(at)
	if i == len(p.unacked) || !at.After(p.written) {
		return frames
	}
	p.written = p.unacked[i].At
	return p.unacked[i].AppendTo(frames)
}
