package engine

import "github.com/tandem-platform/tandem/transport"

// A source's proof is stored as the watermarks of two more sources. So it is
// replicated, snapshotted and moved in a reshard just as its own watermark is.

// proofNames returns the names of those sources. No client has such a name, since a channel's has no #.
func (s *source) proofNames() *[2]string {
	if s.proofs == nil {
		s.proofs = &[2]string{s.name + "#0", s.name + "#1"}
	}
	return s.proofs
}

// Proof returns the proof of a source, or zero. Of those that a reshard has brought together, it returns the highest.
func (s *Sources) Proof(name string) (proof transport.Proof) {
	for i, part := range s.get(name).proofNames() {
		proof[i] = s.Watermark(part)
		if highest := s.Highest(part); highest.After(proof[i]) {
			proof[i] = highest
		}
	}
	return proof
}

// SetProof replaces the proof of a source, in the batch under way.
func (s *Sources) SetProof(name string, proof transport.Proof) {
	for i, part := range s.get(name).proofNames() {
		s.advance(s.get(part), proof[i])
		if s.ahead(part) != nil {
			s.dropAhead(part)
		}
	}
}

func (s *Sources) forgetProof(name string) {
	from := s.byName[name]
	if from == nil {
		return
	}
	for _, part := range from.proofNames() {
		if s.byName[part] != nil {
			s.Forget(part)
		}
	}
}
