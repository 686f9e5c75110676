package logging

import (
	"io"
	"log/slog"

	"github.com/spf13/pflag"
)

// Flags are a program's settings for its log.
type Flags struct{ level slog.Level }

// AddTo declares the flags.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "`LEVEL`: debug, info, warn or error")
}

// New returns the logger that the flags ask for.
func (f *Flags) New(w io.Writer) *slog.Logger { return New(w, f.level) }
