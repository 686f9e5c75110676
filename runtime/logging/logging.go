// Package logging makes the slog logger that Tandem's programs use. Call [New] for a plain text log, or
// use [Flags] to let the command line choose the level and the format.
//
// Logging cannot stall a program for long. If the log's file or pipe stops accepting lines, the program
// waits once, for 50 ms. The logger then buffers up to 256 KiB, and drops and counts later lines.
package logging

import (
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/lmittmann/tint"

	"github.com/tandem-platform/tandem/internal/printable"
)

const timeFormat = "2006-01-02T15:04:05.000Z07:00"

// New returns a logger that writes lines of text, in colour if w is a terminal
// and NO_COLOR is not set.
func New(w io.Writer, level slog.Level) *slog.Logger {
	colour := printable.WantsColour(w)
	return build(w, func(w io.Writer) slog.Handler { return newTextHandler(w, level, colour) })
}

func newTextHandler(w io.Writer, level slog.Level, colour bool) slog.Handler {
	return escaper{tint.NewTextHandler(w, &tint.Options{Level: level, TimeFormat: timeFormat, NoColor: !colour})}
}

func newJSON(w io.Writer, level slog.Level) *slog.Logger {
	return build(w, func(w io.Writer) slog.Handler {
		return slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: spellOut})
	})
}

func build(w io.Writer, newHandler func(io.Writer) slog.Handler) *slog.Logger {
	direct := slog.New(newHandler(w))
	if _, isFile := w.(*os.File); !isFile {
		return direct // its owner may expect no write to outlast its call
	}
	return slog.New(newHandler(&spool{to: w, report: func(dropped int) {
		direct.Error("the log was not being read, and lines were dropped", "lines", dropped)
	}}))
}

// spellOut gives addresses, positions and durations the form that they have in text.
func spellOut(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindAny || kind == slog.KindDuration {
		if value, prints := a.Value.Any().(fmt.Stringer); prints {
			a.Value = slog.StringValue(fmt.Sprint(value)) // which survives a nil pointer
		}
	}
	return a
}
