package logging

import (
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/printable"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

type rawText string

func (t rawText) MarshalText() ([]byte, error) { return []byte(t), nil }

// logEverywhere returns a log line that has some text in every place that can hold any.
func logEverywhere(text string, colour bool) string {
	var output strings.Builder
	log := slog.New(newTextHandler(&output, slog.LevelInfo, colour))
	log.With("k"+text, text).WithGroup("g"+text).Info(text,
		"k"+text, text,
		"error", errors.New(text),
		"bytes", []byte(text),
		"marshaled", rawText(text),
		"source", &slog.Source{File: text},
		slog.Group("g"+text, "k"+text, text),
		"nil", (*netip.Addr)(nil),
		"last", true)
	return output.String()
}

func FuzzTextIsOnePrintableLine(f *testing.F) {
	for _, seed := range []string{"a\n2030-01-01T00:00:00.000Z INF forged", "\x1b[2J", "\x1b[91m", `\x1b[2J`, `a \x1b[91m`, "\r\x7f\u009b\u2028\u202e", "\xff", `msg=""`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, colour := range []bool{false, true} {
			output := logEverywhere(text, colour)
			codes := colourCode.FindAllString(output, -1)
			ownCodes := colourCode.FindAllString(logEverywhere("plain", colour), -1)
			if !slices.Equal(codes, ownCodes) || colour != (len(codes) > 0) {
				t.Errorf("with colour %t, the colour codes are not the handler's own: %q", colour, output)
			}
			line, whole := strings.CutSuffix(colourCode.ReplaceAllString(output, ""), "=true\n")
			if !whole || !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !strconv.IsPrint(r) }) {
				t.Errorf("with colour %t, got %q", colour, output)
			}
			if !strings.Contains(line, "="+text+" ") && strings.Count(line, "="+strconv.Quote(text)+" ") < 6 {
				t.Errorf("with colour %t, a value has lost some of its text: %q", colour, output)
			}
		}
	})
}

func TestColourIsForATerminalWithoutNoColor(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	launchtest.Need(t, err)
	defer terminal.Close()
	t.Setenv("NO_COLOR", "")
	if !printable.WantsColour(terminal) || printable.WantsColour(new(strings.Builder)) {
		t.Error("colour is not for terminals alone")
	}
	t.Setenv("NO_COLOR", "1")
	if printable.WantsColour(terminal) {
		t.Error("NO_COLOR is ignored")
	}
}
