package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/transport/stream"
)

func TestBacktest(t *testing.T) {
	r := newRig(t)
	_, address := r.startTandemq()
	history, file := "--stream=tandemq://"+address+"/history", r.minutes(5000, "A", "B")
	r.same("recording", r.quotes("record", history, file), "recorded 10000 bars\n")
	r.same("recording again", r.quotes("record", history, file), "recorded 0 bars\n")
	r.same("all", r.quotes("backtest", history), r.quotes("label", file))
	for _, span := range [][]string{{"--from=2024-01-02T12:00:00Z", "--through=2024-01-03", "--warm-up=1m"}, {"--from=2030-01-01"}, {"--through=2020-01-01"}} {
		want := r.quotes(append([]string{"label", file}, span[:min(len(span), 2)]...)...)
		r.same(fmt.Sprint(span), r.quotes(append([]string{"backtest", history}, span...)...), want)
		r.same(fmt.Sprint(span, " of a file"), r.quotes(append([]string{"backtest", file}, span...)...), want)
	}

	client, err := stream.New(address, stream.Options{})
	r.must(err)
	reader := client.Read("history", stream.Range{})
	defer reader.Close()
	first, err := reader.Next(r.ctx)
	r.must(err)
	r.same("the stored form", fmt.Sprintf("%x", first.Body), "018301a14102d6ff659200bc04a3313030")
	producer, err := client.Producer(r.ctx, "history", "")
	var batch stream.Batch
	r.must(errors.Join(err, batch.Add(nil, first.Body)))
	r.must(producer.Append(r.ctx, &batch))
	if _, err := r.try("backtest", history, "--summary"); !strings.Contains(fmt.Sprint(err), "message 10001 is earlier") {
		t.Errorf("a stream that goes back in time gave %v", err)
	}
}

func TestABacktestShowsNothingEarly(t *testing.T) {
	r := newRig(t)
	file := r.write("a.csv", "date,close,adj close\n2024-01-01,10,5\n2024-01-02,12,6\n2024-01-03,7,7\n2124-01-01,1,1\n")
	if got := r.quotes("backtest", file, "--through=2024-01-02T23:00:00Z"); strings.Count(got, "\n") != 1 || strings.Contains(got, "adjusted") {
		t.Errorf("before the second day had ended, it showed %s", got)
	}
	lines, began := make(chan string, 4), time.Now()
	process, err := r.group.Start("backtest", func(line []byte) { lines <- string(line) }, os.Args[0], "backtest", file, "--speed=864000")
	r.must(err)
	for day := range 3 {
		select {
		case line := <-lines:
			if early := time.Duration(day)*time.Second/10 - time.Since(began); early > 0 {
				t.Errorf("%s came %v early", line, early)
			}
		case <-r.ctx.Done():
			t.Fatal("a bar whose time had come was kept back")
		}
	}
	if process.Kill(); len(lines) > 0 {
		t.Errorf("it showed %s", <-lines)
	}
}
