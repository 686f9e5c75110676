package load

import (
	"errors"
	"io"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

const longestLatency = 10 * time.Minute

// Histogram holds latencies to three significant digits. It is not safe for concurrent use.
type Histogram struct{ nanos *hdr.Histogram }

// NewHistogram returns an empty histogram.
func NewHistogram() *Histogram { return &Histogram{hdr.New(1, int64(longestLatency), 3)} }

// Record adds a latency count times. One out of range counts as the nearest in it.
func (h *Histogram) Record(latency time.Duration, count int64) {
	_ = h.nanos.RecordValues(int64(min(max(latency, 1), longestLatency)), count) // only the range can fail it
}

// Add adds all of another histogram's latencies.
func (h *Histogram) Add(other *Histogram) { h.nanos.Merge(other.nanos) }

// Each visits the latencies that it has, with how many of each.
func (h *Histogram) Each(visit func(latency time.Duration, count int64)) {
	for _, bar := range h.nanos.Distribution() {
		if bar.Count > 0 {
			visit(time.Duration(bar.To), bar.Count)
		}
	}
}

// Count returns how many latencies there are.
func (h *Histogram) Count() int64 { return h.nanos.TotalCount() }

// At returns the latency at a percentile, from 0 to 100.
func (h *Histogram) At(percentile float64) time.Duration {
	return time.Duration(h.nanos.ValueAtQuantile(percentile))
}

// Summary is a histogram's main figures, in microseconds.
type Summary struct {
	P50  int64 `json:"p50"`
	P99  int64 `json:"p99"`
	P999 int64 `json:"p999"`
	Max  int64 `json:"max"`
}

// Summary returns the main figures.
func (h *Histogram) Summary() Summary {
	return Summary{h.At(50).Microseconds(), h.At(99).Microseconds(), h.At(99.9).Microseconds(), h.At(100).Microseconds()}
}

// Series is a histogram with a name.
type Series struct {
	Name string // also its tag in a log, so it has no spaces or commas
	*Histogram
}

// WriteLog writes histograms in HdrHistogram's log format, in nanoseconds.
func WriteLog(w io.Writer, start time.Time, duration time.Duration, series ...Series) error {
	log := hdr.NewHistogramLogWriter(w)
	startMillis := start.Unix() * 1000 // the Java tools need a whole second
	log.SetBaseTime(startMillis)
	err := errors.Join(log.OutputLogFormatVersion(), log.OutputStartTime(startMillis), log.OutputBaseTime(startMillis), log.OutputLegend())
	for _, s := range series {
		s.nanos.SetTag(s.Name)
		s.nanos.SetStartTimeMs(startMillis)
		s.nanos.SetEndTimeMs(startMillis + duration.Milliseconds())
		err = errors.Join(err, log.OutputIntervalHistogram(s.nanos))
	}
	return err
}

// ReadLog reads what WriteLog wrote, and returns each histogram by its name.
func ReadLog(r io.Reader) (map[string]*Histogram, error) {
	log, histograms := hdr.NewHistogramLogReader(r), map[string]*Histogram{}
	for {
		nanos, err := log.NextIntervalHistogram()
		if nanos == nil || err != nil {
			return histograms, err
		}
		histograms[nanos.Tag()] = &Histogram{nanos}
	}
}
