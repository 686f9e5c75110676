package logging_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/logging"
)

func open(w io.Writer, args ...string) (*slog.Logger, error) {
	var settings logging.Flags
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	settings.AddTo(flags)
	err := flags.Parse(args)
	return settings.New(w), err
}

func TestFormats(t *testing.T) {
	const asJSON = `"level":"WARN","msg":"lost it","node":"a","from":"127.0.0.1:7","after":"1.5s","error":"no route"}` + "\n"
	for flag, want := range map[string]string{
		"--log-level=warn":  asJSON,
		"--log-format=JSON": asJSON,
		"--log-format=text": ` WRN lost it node=a from=127.0.0.1:7 after=1.5s error="no route"` + "\n",
	} {
		var output strings.Builder
		log, err := open(&output, flag)
		log.Debug("unseen")
		log.With("node", "a").Warn("lost it", "from", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7}, "after", 1500*time.Millisecond, "error", errors.New("no route"))
		if got := output.String(); err != nil || !strings.HasSuffix(got, want) || strings.Count(got, "\n") != 1 {
			t.Errorf("%s: got %q, error %v", flag, got, err)
		}
	}
	if _, err := open(io.Discard, "--log-format=xml"); err == nil || !strings.Contains(err.Error(), "auto, text or json") {
		t.Errorf("got error %v", err)
	}
}

func TestAPipeThatIsNotReadLosesLinesAndSaysHowMany(t *testing.T) {
	const logged = 20_000 // several times what the pipe and the spool hold
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	log, _ := open(writer, "--log-format=json")
	for i := range logged {
		log.Info("a line", "number", i)
	}
	next, dropped := 0, 0
	for lines := bufio.NewScanner(reader); next < logged && lines.Scan(); {
		var line struct{ Number, Lines int }
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil || line.Lines == 0 && line.Number != next {
			t.Fatalf("got %s for line %d, error %v", lines.Bytes(), next, err)
		}
		next, dropped = next+max(line.Lines, 1), dropped+line.Lines
	}
	if next != logged || dropped < logged/2 {
		t.Errorf("%d lines are accounted for, of which %d were dropped", next, dropped)
	}
}
