// Package spool is a sender's journal: a bounded queue of messages on disk.
//
//	DIR/lock                      held by the one process that uses the folder
//	DIR/spool.json                the format's version, and whose spool it is
//	DIR/progress                  what is kept, fsynced and acked
//	DIR/log/00000000000000000001  a segment, named by the index of its first entry
//
// The segments are a tidwall/wal log. An entry is its length as a uvarint, and
// then a block. Each entry is fsynced before the next is written, so a power
// cut can tear only the last.
//
// The library appends, starts new segments, and reads through its cache. This
// package does what the library leaves out: checksums, the lock, fsyncs of the
// folder, and recovery from a torn or failed write. It also deletes segments
// itself, because the library's TruncateFront needs free space.
//
// This package serves Tandem's other packages; apps use it through client.Options.Spool.
package spool
