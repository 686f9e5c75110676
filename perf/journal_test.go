package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidwall/wal"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
)

// BenchmarkAppend sets the journal beside tidwall/wal, neither being asked to
// sync. An ack waits for an append, so the longest matters as much as the mean.
func BenchmarkAppend(b *testing.B) {
	for _, size := range []int{1 << 10, 64 << 10} {
		b.Run(fmt.Sprint("journal/", size), func(b *testing.B) {
			options := journal.Options{FS: vfs.OS{}, Dir: b.TempDir()}
			j, err := journal.BeginGeneration(options, journal.Position{})
			if err != nil {
				b.Fatal(err)
			}
			defer j.Close()
			timeAppends(b, size, func(_ uint64, record []byte) error { return j.Append(record) })
		})
		for _, segment := range []int{1 << 20, 20 << 20} {
			b.Run(fmt.Sprintf("wal-%dMiB-segments/%d", segment>>20, size), func(b *testing.B) {
				log, err := wal.Open(b.TempDir(), &wal.Options{NoSync: true, NoCopy: true, SegmentSize: segment})
				if err != nil {
					b.Fatal(err)
				}
				defer log.Close()
				timeAppends(b, size, log.Write)
			})
		}
	}
}

func timeAppends(b *testing.B, size int, write func(seq uint64, record []byte) error) {
	record, latency := append(journal.BeginRecord(nil), make([]byte, size)...), load.NewHistogram()
	b.SetBytes(int64(len(record)))
	b.ReportAllocs()
	for seq := uint64(1); b.Loop(); seq++ {
		journal.SealRecord(record, journal.Record{Position: journal.Position{Seq: seq}})
		start := time.Now()
		if err := write(seq, record); err != nil {
			b.Fatal(err)
		}
		latency.Record(time.Since(start), 1)
	}
	b.ReportMetric(float64(latency.At(99.9).Microseconds()), "p99.9-µs")
	b.ReportMetric(float64(latency.At(100).Microseconds()), "max-µs")
}
