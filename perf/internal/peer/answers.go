package peer

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// A peer that takes fixes over a plain socket answers with records that start with one of these.
const (
	kindAck   = 0 // then a uint32: how many more inputs are done
	kindAlert = 1 // then an alert
)

// AppendAnswer appends encoded alerts, and then the ack of the fixes that raised them.
func AppendAnswer(b, alerts []byte, fixes int) []byte {
	for alert := range slices.Chunk(alerts, AlertBytes) {
		b = append(append(b, kindAlert), alert...)
	}
	return binary.BigEndian.AppendUint32(append(b, kindAck), uint32(fixes))
}

// Stream returns the one connection of such a peer, and reads its answers beside the load.
func (b *Bench) Stream(input io.Writer, answers *bufio.Reader) []Send {
	b.Go(func() error {
		for {
			count, err := b.NextAck(answers)
			if err != nil {
				return fmt.Errorf("reading the peer's answers: %w", err)
			}
			b.Acked(0, count)
		}
	})
	return []Send{func(_ context.Context, fixes []byte) error {
		_, err := input.Write(fixes)
		return err
	}}
}

// NextAck reads as far as an ack, and reports the alerts that come before it.
func (b *Bench) NextAck(answers *bufio.Reader) (count int, err error) {
	var record [AlertBytes]byte
	for {
		switch kind, err := answers.ReadByte(); {
		case err != nil:
			return 0, err
		case kind == kindAck:
			_, err := io.ReadFull(answers, record[:4])
			return int(binary.BigEndian.Uint32(record[:])), err
		case kind != kindAlert:
			return 0, fmt.Errorf("a record is of unknown kind %d", kind)
		}
		if _, err := io.ReadFull(answers, record[:]); err != nil {
			return 0, err
		}
		b.Alerted(record[:])
	}
}
