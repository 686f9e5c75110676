package load

import (
	"bytes"
	"encoding/xml"
	"strings"
	"testing"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

func TestAStallCountsAgainstEveryMessageThatWasDue(t *testing.T) {
	run := NewRun(1000, time.Second)
	run.start = time.Now().Add(-time.Hour / 10) // all were due six minutes ago, and are acked now
	run.Acked(1000)
	if got := run.Latency(); got.Count() != 1000 || got.At(1) < 358*time.Second || run.TakeGap() < 6*time.Minute || run.TakeGap() != 0 {
		t.Errorf("got %d latencies from %v", got.Count(), got.At(1))
	}
}

func TestSavedFormsCanBeReadBack(t *testing.T) {
	series := Series{"a<b", NewHistogram()}
	series.Record(time.Millisecond, 99)
	series.Record(time.Hour, 1)
	var log, svg bytes.Buffer
	if WriteLog(&log, time.Now(), time.Second, series) != nil || WriteSVG(&svg, "</text>", series, Series{"empty", NewHistogram()}) != nil {
		t.Fatal("cannot write")
	}
	if read, err := hdr.NewHistogramLogReader(&log).NextIntervalHistogram(); err != nil || read.TotalCount() != 100 || read.Max() < int64(longestLatency) {
		t.Errorf("the log reads back with error %v", err)
	}
	if err := xml.Unmarshal(svg.Bytes(), new(struct{})); err != nil || strings.Contains(svg.String(), "NaN") {
		t.Errorf("the plot is not sound: %v", err)
	}
}
