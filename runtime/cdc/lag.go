package cdc

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/replay"
)

// Lag measures the stable records that a node has and a sink lacks.
type Lag struct {
	Records uint64
	Age     time.Duration // of the oldest of them that the node still has
}

// watchLag has a view of its own, because the capturer's goroutine waits for the sink.
func watchLag(ctx context.Context, dir string, reached *atomic.Uint64, report func(Lag), log *slog.Logger) {
	const worthLogging = time.Minute
	meter := lagMeter{view: view{dir: dir}}
	defer meter.close()
	var loggedAt time.Time
	for pace.Sleep(ctx, time.Second) == nil {
		lag, err := meter.measure(reached.Load())
		if err != nil { // the capturer meets it too, and says so
			meter.close()
			continue
		}
		if report != nil {
			report(lag)
		}
		if lag.Age < worthLogging {
			loggedAt = time.Now()
		} else if time.Since(loggedAt) >= worthLogging {
			loggedAt = time.Now()
			log.Warn("the sink is behind", "records", lag.Records, "seconds", int64(lag.Age.Seconds()))
		}
	}
}

type lagMeter struct {
	view
	records *journal.Cursor
	oldest  uint64 // the last record that it has read
	madeAt  time.Time
}

func (m *lagMeter) measure(reached uint64) (Lag, error) {
	afresh, err := m.look()
	if err != nil {
		return Lag{}, err
	}
	first, end := m.folder.First(), m.folder.End()
	if afresh {
		m.records = nil
	}
	if reached >= end {
		return Lag{}, nil
	} else if first == end {
		head, err := replay.ReadHead(m.folder.Snapshots[0])
		return Lag{end - reached, max(time.Since(head.Time), 0)}, err
	}
	wanted := max(reached, first) + 1
	if m.records == nil || m.oldest > wanted || m.oldest < first {
		m.records, m.oldest = m.folder.Records(wanted-1), wanted-1
	}
	for m.oldest < wanted {
		record, err := m.records.Next()
		if err != nil {
			return Lag{}, err
		}
		m.oldest, m.madeAt = record.Seq, record.Time()
	}
	return Lag{end - reached, max(time.Since(m.madeAt), 0)}, nil
}
