package spool

import (
	"errors"
	"fmt"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/model/wire"
)

const (
	// The file is one sector, which a disk writes whole or not at all. It is
	// overwritten in place, so a full disk can still be told what to free.
	progressBytes = 512

	// MaxRuns is the limit on Delivery.Runs.
	MaxRuns = 16
)

// Delivery is what a sender has delivered.
type Delivery struct {
	Acked    uint64 // the sequence of the last message that the app has acked
	Cluster  uint64 // a hash of the id of the cluster that acked it
	Runs     []Run  // the runs that the app still has watermarks for, oldest first
	Anchored bool   // the app keeps a tombstone for an earlier run
}

// Run is a run of the sender, and the sequence of its last acked message.
type Run struct{ ID, Last uint64 }

// progress is the content of the file of that name.
type progress struct {
	firstIndex  uint64 // of the first segment to keep
	firstSeq    uint64 // of that segment's first message
	syncedIndex uint64 // of an entry that is known to have been fsynced
	Delivery
}

func (p progress) encode() []byte {
	b := block.Begin(make([]byte, 0, progressBytes), kindProgress)
	for _, number := range []uint64{p.firstIndex, p.firstSeq, p.syncedIndex, p.Acked, p.Cluster} {
		b = wire.AppendUint(b, number)
	}
	b = wire.AppendBool(b, p.Anchored)
	b = wire.AppendUint(b, uint64(len(p.Runs)))
	for _, run := range p.Runs {
		b = wire.AppendUint(b, run.ID)
		b = wire.AppendUint(b, run.Last)
	}
	return block.Seal(b[:progressBytes])
}

func decodeProgress(data []byte) (progress, error) {
	if len(data) != progressBytes {
		return progress{}, fmt.Errorf("it has %d bytes, not %d", len(data), progressBytes)
	}
	body, err := parseBlock(data, kindProgress)
	if err != nil {
		return progress{}, err
	}
	r := wire.NewReader(body)
	p := progress{firstIndex: r.Uint(63), firstSeq: r.Uint(63), syncedIndex: r.Uint(63)}
	p.Delivery = Delivery{Acked: r.Uint(63), Cluster: r.Uint(64), Anchored: r.Bool()}
	for range r.Uint(8) {
		p.Runs = append(p.Runs, Run{ID: r.Uint(64), Last: r.Uint(63)})
	}
	if r.Err() != nil {
		return progress{}, r.Err()
	}
	if p.firstIndex == 0 || p.firstSeq == 0 || p.firstSeq > p.Acked+1 || len(p.Runs) > MaxRuns {
		return progress{}, errors.New("its numbers are out of range")
	}
	return p, nil
}
