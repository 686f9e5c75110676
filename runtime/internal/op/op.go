// Package op lists the operations that records and snapshots are made of.
// Each is a MessagePack array that starts with its code.
package op

import "github.com/tandem-platform/tandem/model/wire"

// Code says what an operation does.
type Code uint8

// A row is addressed by its table's id and its slot, which is the same on
// every replica. Only an insert names its key, so applying the rest needs no lookup.
const (
	Insert    Code = iota + 1 // table, slot, owner's entity, owner's field, owner's slot, key, {field: value}
	Update                    // table, slot, {field: value}
	Delete                    // table, slot
	Send                      // channel, message type, payload
	Trim                      // channel, epoch, sequence: the receiver has acked this far
	Watermark                 // source, epoch, sequence, instance: its messages are processed this far
	Forget                    // source
	Model                     // the schema under which what follows was written
	Time                      // in snapshots: the last record's time, in Unix nanoseconds
	Outbox                    // in snapshots: channel, the position trimmed to, the last position
	Queued                    // in snapshots: channel, the first position, packed messages
	Extend                    // a retained segment's stream and first item, the bytes that it gains
	Drop                      // a retained segment's stream and first item
	Segment                   // in snapshots: a retained segment's stream and first item, its size, its checksum
)

var arguments = [...]int{Insert: 7, Update: 3, Delete: 2, Send: 3, Trim: 3, Watermark: 4, Forget: 1, Model: 1, Time: 1, Outbox: 5, Queued: 4, Extend: 3, Drop: 2, Segment: 4}

// Start returns the two bytes with which each operation of a kind begins: the array's header, and the code.
func Start(code Code) [2]byte {
	const fixArray = 0x90
	return [...]byte{fixArray | byte(1+arguments[code]), byte(code)}
}

// Begin appends the start of an operation. The caller appends its arguments.
func Begin(b []byte, code Code) []byte {
	start := Start(code)
	return append(b, start[0], start[1])
}

// Read reads the start of an operation. It returns 0 if that is not one.
func Read(r *wire.Reader) Code {
	length := r.At("").Array()
	code := r.Uint(8)
	if code >= uint64(len(arguments)) || length != 1+arguments[code] {
		return 0
	}
	return Code(code)
}
