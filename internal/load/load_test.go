package load

import (
	"bytes"
	"context"
	"encoding/xml"
	"strings"
	"testing"
	"time"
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
	if read, err := ReadLog(&log); err != nil || len(read) != 1 || read["a<b"].Count() != 100 || read["a<b"].At(100) < longestLatency {
		t.Errorf("the log reads back with error %v", err)
	}
	if err := xml.Unmarshal(svg.Bytes(), new(struct{})); err != nil || strings.Contains(svg.String(), "NaN") {
		t.Errorf("the plot is not sound: %v", err)
	}
}

func TestASlowConnectionDoesNotCountAgainstTheOthers(t *testing.T) {
	run := NewRun(1, time.Hour)
	run.start = time.Now().Add(-time.Hour)
	connections := run.Connections(2)
	connections.Sending(0, time.Now().Add(-5*time.Minute))
	connections.Sending(1, time.Now().Add(-time.Minute))
	if connections.Acked(1, 2) {
		t.Error("a connection acked more than it was sent")
	}
	if !connections.Acked(1, 1) || run.Progress().Acked != 1 || run.Latency().At(100).Round(time.Minute) != time.Minute {
		t.Errorf("got %+v, and a latency of %v", run.Progress(), run.Latency().At(100))
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if connections.Await(ended, 1) != nil || connections.Await(ended, 0) == nil {
		t.Error("one message is unacked, and the window says otherwise")
	}
}

func TestACurveEndsWhereItsLatenciesRunOut(t *testing.T) {
	h := NewHistogram()
	h.Record(time.Millisecond, 1001)
	points := h.Percentiles()
	if last := points[len(points)-1]; last.X != 3.0/nines || last.Latency.Round(10*time.Microsecond) != time.Millisecond {
		t.Errorf("it ends at %+v, not at three nines", last)
	}
}

func TestACountedRunSendsJustThatMany(t *testing.T) {
	run, sent := NewCountedRun(burstSize+3), 0
	err := run.Drive(t.Context(), func(uint64, time.Time) error { sent++; return nil }, nil)
	if err != nil || sent != burstSize+3 || run.Progress().Sent != burstSize+3 {
		t.Errorf("sent %d, error %v", sent, err)
	}
}
