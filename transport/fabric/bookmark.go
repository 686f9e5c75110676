package fabric

import (
	"context"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/tandem-platform/tandem/transport"
)

// bookmark is what a consumer has stored of one lane.
type bookmark struct {
	watermark transport.Position
	highest   transport.Position // of any partition, after a reshard
	proof     proof
}

// bookmarks are kept by an app, or in a Subscriber's Marks. A note is a value that belongs to no lane.
type bookmarks interface {
	lane(ctx context.Context, name string) (bookmark, error)
	note(ctx context.Context, name string) (transport.Proof, error)
	setNote(ctx context.Context, name string, value transport.Proof) error
}

func resumeFrom(stored bookmarks) func(context.Context, string) (transport.Position, error) {
	return func(ctx context.Context, lane string) (transport.Position, error) {
		found, err := stored.lane(ctx, lane)
		return found.watermark, err
	}
}

// proof describes the record at a watermark, or one that was read just after it. Its zero value is no proof.
type proof struct {
	seq        uint64
	digest     uint64
	unixMicros int64
	identity   identity
}

// identity is two hints of which log a lane is. Record.Identity holds both.
type identity struct {
	broker uint32 // the hash of Lane.Identity
	origin uint32 // that of the first record that was read, if it was stamped
}

func (i identity) packed() uint64 { return uint64(i.broker)<<32 | uint64(i.origin) }

func originOf(first *Record) uint32 {
	if !isStamped(first.Body) {
		return 0
	}
	return uint32(xxhash.Sum64(first.Body)) | 1
}

func proofOf(r *Record) transport.Proof {
	return transport.Proof{
		{Epoch: r.Position.Seq, Seq: digestOf(r.Position.Epoch, r)},
		{Epoch: uint64(max(r.UnixMicros, 0)), Seq: r.Identity},
	}
}

func readProof(p transport.Proof) proof {
	return proof{seq: p[0].Epoch, digest: p[0].Seq, unixMicros: int64(p[1].Epoch), identity: identity{uint32(p[1].Seq >> 32), uint32(p[1].Seq)}}
}

// digestOf is stored, so it must never change. A stamped body is unique, and is recognised even in a copy
// of the log that has other times. Any other may be equal to many, so its time counts too.
func digestOf(epoch uint64, r *Record) uint64 {
	var parts [24]byte
	binary.BigEndian.PutUint64(parts[0:], epoch)
	binary.BigEndian.PutUint64(parts[8:], xxhash.Sum64(r.Body))
	if !isStamped(r.Body) {
		binary.BigEndian.PutUint64(parts[16:], uint64(r.UnixMicros))
	}
	return xxhash.Sum64(parts[:])
}

// pin returns a note that is never zero.
func pin(value [16]byte) transport.Proof {
	return transport.Proof{{Epoch: binary.BigEndian.Uint64(value[:]), Seq: binary.BigEndian.Uint64(value[8:])}, {Seq: 1}}
}

func unpin(note transport.Proof) (value [16]byte) {
	binary.BigEndian.PutUint64(value[:], note[0].Epoch)
	binary.BigEndian.PutUint64(value[8:], note[0].Seq)
	return value
}

// Marks are a subscriber's watermarks: for each of a topic's sources, the position of the last message
// taken. On a log, further entries let the next subscriber check that it is the same log, so store them all.
type Marks map[string]transport.Position

// proofKeys are those of the entries that hold a proof or a note.
type proofKeys [2]string

func proofKeysOf(name string) proofKeys { return proofKeys{name + "#0", name + "#1"} }

func (m Marks) proof(name string) transport.Proof {
	keys := proofKeysOf(name)
	return transport.Proof{m[keys[0]], m[keys[1]]}
}

func (m Marks) setProof(keys proofKeys, p transport.Proof) {
	m[keys[0]] = p[0]
	m[keys[1]] = p[1]
}

func (m Marks) lane(_ context.Context, name string) (bookmark, error) {
	return bookmark{watermark: m[name], proof: readProof(m.proof(name))}, nil
}

func (m Marks) note(_ context.Context, name string) (transport.Proof, error) {
	return m.proof(name), nil
}

func (m Marks) setNote(_ context.Context, name string, value transport.Proof) error {
	m.setProof(proofKeysOf(name), value)
	return nil
}
