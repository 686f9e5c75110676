package demo

import (
	"context"
	"io/fs"
	"path/filepath"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/internal/pace"
)

// Interval is one stretch of a run. Memory and disk are those of the larger processor node.
type Interval struct {
	EndSeconds       float64      `json:"end_s"`
	UpdatesPerSecond int          `json:"updates_per_second"`
	Latency          load.Summary `json:"latency_us"`
	PeakMB           int64        `json:"peak_mb"` // since it started
	DiskMB           int64        `json:"disk_mb"` // the most that was seen in this stretch
}

// watchIntervals notes each whole interval until ctx ends.
func (d *demo) watchIntervals(ctx context.Context) {
	const looks = 20 // for the disk, which fills and is compacted many times in one
	d.load.TakeLatency()
	var current Interval
	look, acked := 0, uint64(0)
	for range pace.Ticks(ctx, d.options.Interval/looks) {
		look++
		for _, node := range d.system.Processor {
			peak, _ := node.Usage()
			current.PeakMB, current.DiskMB = max(current.PeakMB, peak/1e6), max(current.DiskMB, bytesIn(node.Dir)/1e6)
		}
		if look%looks == 0 {
			before := acked
			acked = d.load.Progress().Acked
			current.EndSeconds, current.Latency = float64(look/looks)*d.options.Interval.Seconds(), d.load.TakeLatency().Summary()
			current.UpdatesPerSecond = int(float64(acked-before) / d.options.Interval.Seconds())
			d.intervals, current = append(d.intervals, current), Interval{}
		}
	}
}

// bytesIn passes over files that are removed as it looks.
func bytesIn(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
