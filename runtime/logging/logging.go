// Package logging makes the logger that Tandem's programs use.
package logging

import (
	"io"
	"log/slog"
	"os"

	"github.com/lmittmann/tint"
	"golang.org/x/term"
)

// New returns a logger that writes lines of text, in colour if w is a terminal
// and NO_COLOR is not set.
func New(w io.Writer, level slog.Level) *slog.Logger {
	file, isFile := w.(*os.File)
	colour := isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == ""
	// tint's own format leaves out the year and the zone.
	return slog.New(tint.NewTextHandler(w, &tint.Options{Level: level, NoColor: !colour, TimeFormat: "2006-01-02T15:04:05.000Z07:00"}))
}
