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

// Begin appends the start of an operation. The caller appends its arguments.
func Begin(b []byte, code Code) []byte {
	return append(wire.AppendArray(b, 1+arguments[code]), byte(code))
}

// Read reads the start of an operation. It returns 0 if that is not one.
func Read(r *wire.Reader) Code {
	length, code := r.At("").Array(), r.Uint(8)
	if code >= uint64(len(arguments)) || length != 1+arguments[code] {
		return 0
	}
	return Code(code)
}

// Skim passes over an operation. If that is an Update, it returns which row it is for.
func Skim(r *wire.Reader) (table int64, slot uint32, isUpdate bool) {
	code := Read(r)
	left := arguments[code]
	if code == Update {
		table, slot, left = r.Int(64), uint32(r.Uint(32)), 1
	}
	for range left {
		r.Skip()
	}
	return table, slot, code == Update
}
