package logging

import (
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/internal/printable"
)

// Flags are a program's settings for its log.
type Flags struct {
	level  slog.Level
	format format
}

// AddTo declares --log-level and --log-format in flags.
func (f *Flags) AddTo(flags *pflag.FlagSet) {
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "`LEVEL`: debug, info, warn or error")
	f.format = auto
	flags.Var(&f.format, "log-format", "`FORMAT`: text, json, or auto for text on a terminal and JSON elsewhere")
}

// New returns the logger that the flags ask for.
func (f *Flags) New(w io.Writer) *slog.Logger {
	if f.format == text || f.format != json && printable.IsTerminal(w) {
		return New(w, f.level)
	}
	return newJSON(w, f.level)
}

type format string

const (
	auto format = "auto"
	text format = "text"
	json format = "json"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(name string) error {
	switch named := format(strings.ToLower(name)); named {
	case auto, text, json:
		*f = named
		return nil
	}
	return errors.New("it must be auto, text or json")
}
