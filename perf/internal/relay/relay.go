// Package relay is the least that a replicated update can cost: a generator, a
// primary and a backup, in three processes. The primary looks up a key, and
// sends a 40-byte delta to the backup and to a file that is never synced.
// There is no geometry, checksum, deduplication, undo or failover.
package relay

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"

	"github.com/tandem-platform/tandem/internal/rawio"
)

const (
	updateBytes = 40 // a key, then the new value
	ackBytes    = 8  // how many updates are done
	bufferBytes = 4096 * updateBytes
)

// state is one node's: a value for each key, and its file.
type state struct {
	slots  map[uint64]uint32
	values [][updateBytes - 8]byte
	file   *os.File
}

// serve takes one connection, and applies its updates as they arrive. It calls
// pass with each batch and the count so far, and then writes the batch.
func serve(address, path string, begin func(net.Conn), pass func(conn net.Conn, batch []byte, count uint64) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	conn, err := acceptOne(address)
	if err != nil {
		return err
	}
	defer conn.Close()
	begin(conn)
	s := state{slots: map[uint64]uint32{}, file: file}
	buffer := make([]byte, bufferBytes)
	for held, count := 0, uint64(0); ; {
		n, err := conn.Read(buffer[held:])
		if err != nil {
			return err
		}
		held += n
		batch := buffer[:held-held%updateBytes]
		s.apply(batch)
		count += uint64(len(batch) / updateBytes)
		if err := pass(conn, batch, count); err != nil {
			return err
		}
		if _, err := s.file.Write(batch); err != nil {
			return err
		}
		held = copy(buffer, buffer[len(batch):held])
	}
}

func acceptOne(address string) (net.Conn, error) {
	listener, err := net.Listen("tcp", address) //nolint:noctx // the process is killed when the run ends
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	conn, err := listener.Accept()
	return rawio.Wrap(conn), err
}

func (s *state) apply(batch []byte) {
	for ; len(batch) > 0; batch = batch[updateBytes:] {
		key := binary.LittleEndian.Uint64(batch)
		slot, known := s.slots[key]
		if !known {
			slot = uint32(len(s.values))
			s.slots[key], s.values = slot, append(s.values, [updateBytes - 8]byte{})
		}
		copy(s.values[slot][:], batch[8:])
	}
}

// Backup runs the backup.
func Backup(address, path string) error {
	ack := make([]byte, ackBytes)
	return serve(address, path, func(net.Conn) {}, func(primary net.Conn, _ []byte, count uint64) error {
		binary.LittleEndian.PutUint64(ack, count)
		_, err := primary.Write(ack)
		return err
	})
}

// Primary runs the primary, which passes the backup's acks on.
func Primary(address, path string, backup net.Conn) error {
	err := serve(address, path, func(generator net.Conn) {
		go func() { _, _ = io.Copy(struct{ io.Writer }{generator}, struct{ io.Reader }{backup}) }()
	}, func(_ net.Conn, batch []byte, _ uint64) error {
		_, err := backup.Write(batch)
		return err
	})
	return errors.Join(err, backup.Close())
}
