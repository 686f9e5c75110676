// Package outbox keeps a channel's outbound messages until they are acked:
// in memory up to a limit, and past that on disk. In a running node it never waits for
// the disk: a worker writes, reads and deletes the files.
package outbox

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/transport"
)

// Position is a message's place in its channel.
type Position = transport.Position

// Config is shared by the outboxes of a node.
type Config struct {
	FS          vfs.FS
	Disk        *Disk  // if it is nil, the outbox waits for its files
	Dir         string // for scratch files; the journal has the durable copy
	MemoryBytes int64  // past this, messages spill to disk
	LimitBytes  int64  // past this, the outbox is full
	ChunkBytes  int
}

// Outbox is the messages in (Trimmed, Last].
type Outbox struct {
	config  Config
	trimmed Position
	last    Position
	pin     *Position // messages after it are kept, even if trimmed

	chunks      []*chunk
	spare       []*chunk
	bytes       int64
	memoryBytes int64 // of the chunks that are not spilled
	held        int   // how many of the chunks are trimmed, and kept only for the pin
	heldBytes   int64
	spill       spill
	cache       cache
}

// chunk is a run of messages of one epoch, packed as they go on the wire.
type chunk struct {
	first, last Position
	packed      []byte // nil while it is only on disk
	size        int
	spilled     *extent // set as its write begins; its bytes never change after that
	wanted      bool    // a reader waits for it to be read back
}

const maxSpareChunks = 8

// New returns an empty outbox. Its name is unique in config.Dir.
func New(config Config, name string) *Outbox {
	o := &Outbox{config: config, spill: spill{fs: config.FS, disk: cmp.Or(config.Disk, new(Disk)), dir: config.Dir, name: name}}
	o.cache = cache{spill: &o.spill, chunkBytes: config.ChunkBytes}
	return o
}

// Trimmed returns how far the receiver's acks have been replicated.
func (o *Outbox) Trimmed() Position { return o.trimmed }

// Last returns the position of the last message ever added.
func (o *Outbox) Last() Position { return o.last }

// Bytes returns the size of the messages kept, to within a chunk.
func (o *Outbox) Bytes() int64 { return o.bytes }

// Spilling reports whether the unacked messages have outgrown memory.
func (o *Outbox) Spilling() bool { return o.bytes-o.heldBytes > o.config.MemoryBytes }

// Full reports whether the outbox should be given no more. It still takes
// what it is given, so that nothing is dropped.
func (o *Outbox) Full() bool { return o.bytes > o.config.LimitBytes }

// Err returns the first failure of the disk.
func (o *Outbox) Err() error { return o.spill.err }

// Close closes the scratch files.
func (o *Outbox) Close() {
	for len(o.chunks) > 0 {
		o.dropFirst()
	}
}

// Add adds a message, made in an epoch.
func (o *Outbox) Add(epoch uint64, messageType uint32, payload []byte) {
	next := Position{Epoch: epoch, Seq: o.last.Seq + 1}
	var tail *chunk
	if n := len(o.chunks); n > 0 {
		tail = o.chunks[n-1]
	}
	if o.held == len(o.chunks) || tail.spilled != nil || tail.last != (Position{Epoch: epoch, Seq: o.last.Seq}) || tail.size >= o.config.ChunkBytes {
		o.spillIfCrowded(tail)
		tail = o.newChunk(next)
		o.chunks = append(o.chunks, tail)
	}
	tail.last, o.last = next, next
	o.grow(tail, frame.Pack(tail.packed, messageType, payload))
}

func (o *Outbox) newChunk(first Position) *chunk {
	n := len(o.spare)
	if n == 0 {
		return &chunk{first: first}
	}
	c := o.spare[n-1]
	*c, o.spare = chunk{first: first, packed: c.packed[:0]}, o.spare[:n-1]
	return c
}

func (o *Outbox) grow(c *chunk, packed []byte) {
	growth := int64(len(packed) - c.size)
	c.packed, c.size = packed, len(packed)
	o.bytes += growth
	o.memoryBytes += growth
}

func (o *Outbox) spillIfCrowded(c *chunk) {
	if c == nil || c.spilled != nil || o.memoryBytes <= o.config.MemoryBytes || o.Err() != nil {
		return
	}
	o.memoryBytes -= int64(c.size)
	o.spill.write(c)
}

// Trim lets go of the messages up to a position.
func (o *Outbox) Trim(upTo Position) {
	if upTo.After(o.trimmed) {
		o.trimmed = upTo
	}
	for ; o.held < len(o.chunks) && !o.chunks[o.held].last.After(o.trimmed); o.held++ {
		o.heldBytes += int64(o.chunks[o.held].size)
	}
	for ; o.held > 0 && (o.pin == nil || !o.chunks[0].last.After(*o.pin)); o.held-- {
		o.heldBytes -= int64(o.chunks[0].size)
		o.dropFirst()
	}
}

func (o *Outbox) dropFirst() {
	c := o.chunks[0]
	if len(o.chunks) <= maxSpareChunks {
		o.chunks = slices.Delete(o.chunks, 0, 1) // keeps the capacity, so a short queue allocates nothing
	} else {
		o.chunks[0], o.chunks = nil, o.chunks[1:]
	}
	o.bytes -= int64(c.size)
	if c.spilled != nil {
		c.packed = nil
		c.wanted = false
		o.spill.release(c.spilled)
		return
	}
	o.memoryBytes -= int64(c.size)
	if len(o.spare) < maxSpareChunks && cap(c.packed) <= 2*o.config.ChunkBytes {
		o.spare = append(o.spare, c)
	}
}

// Pin keeps the messages after *after, which the caller may advance. Nil unpins.
func (o *Outbox) Pin(after *Position) {
	o.pin = after
	o.Trim(o.trimmed)
}

// Restore sets the bounds of an empty outbox from a snapshot.
func (o *Outbox) Restore(trimmed, last Position) { o.trimmed, o.last = trimmed, last }

// Backfill adds a snapshot's messages, which may come after later ones.
func (o *Outbox) Backfill(batch frame.Batch, last Position) {
	if !last.After(o.trimmed) {
		return
	}
	c := o.newChunk(batch.First)
	c.last = last
	o.grow(c, append(c.packed, batch.Packed...))
	o.chunks = slices.Insert(o.chunks, o.chunkAfter(last), c)
	o.spillIfCrowded(c)
}

// chunkAfter returns the index of the first chunk with a message after p.
func (o *Outbox) chunkAfter(p Position) int {
	return sort.Search(len(o.chunks), func(i int) bool { return o.chunks[i].last.After(p) })
}

// Cursor is a reader's place in an outbox.
type Cursor struct {
	After Position // the last message read; the reader may move it forward

	// Where the last Read stopped, to save walking the chunk again.
	chunk  Position
	next   Position
	offset int

	loading bool
}

// Loading reports whether the last Read came back empty only because its messages are on disk.
// The node gets a step when they have been read, unless the outbox has failed.
func (c *Cursor) Loading() bool { return c.loading }

// Positions visits those of the messages in (after, upTo]. It needs no disk, and the outbox must not change meanwhile.
func (o *Outbox) Positions(after, upTo Position) iter.Seq[Position] {
	return func(yield func(Position) bool) {
		for _, c := range o.chunks[o.chunkAfter(after):] {
			p := c.first
			if !p.After(after) {
				p.Seq = after.Seq + 1
			}
			for ; p.Seq <= c.last.Seq; p.Seq++ {
				if p.After(upTo) || !yield(p) {
					return
				}
			}
		}
	}
}

// Read returns the next frame's worth of messages up to a position, or an
// empty batch. The batch is valid until the outbox is next used.
func (o *Outbox) Read(cursor *Cursor, upTo Position) frame.Batch {
	cursor.loading = false
	if !upTo.After(cursor.After) {
		return frame.Batch{}
	}
	i := o.chunkAfter(cursor.After)
	if i == len(o.chunks) {
		return frame.Batch{}
	}
	c := o.chunks[i]
	if c.packed == nil {
		o.cache.want(o.chunks[i:])
	}
	if c.packed == nil {
		cursor.loading = true
		return frame.Batch{}
	}
	batch := frame.Batch{First: c.first, Packed: c.packed}
	if cursor.chunk == c.first {
		batch.First, batch.Packed = cursor.next, batch.Packed[cursor.offset:]
	}
	for !batch.First.After(cursor.After) {
		batch.Pop()
	}
	if batch.First.After(upTo) {
		return frame.Batch{}
	}
	lastSeq, offset := c.last.Seq, c.size-len(batch.Packed)
	if c.last.After(upTo) {
		lastSeq = upTo.Seq
	}
	lastSeq = batch.Truncate(lastSeq)
	*cursor = Cursor{
		After: Position{Epoch: c.first.Epoch, Seq: lastSeq},
		chunk: c.first, next: Position{Epoch: c.first.Epoch, Seq: lastSeq + 1}, offset: offset + len(batch.Packed),
	}
	return batch
}
