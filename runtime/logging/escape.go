package logging

import (
	"context"
	"encoding"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/internal/printable"
)

// escaper keeps users' text to one printable line, on its way to tint.
//
// tint writes a message as it is. In keys and values it lets escape sequences
// through when colour is on, and even turns the text \x1b into one. When colour
// is off it drops them, and all that follows invalid UTF-8.
type escaper struct{ slog.Handler }

// spelledEscape is the text that tint turns into the character ESC.
const spelledEscape = `\x1b`

func (e escaper) Handle(ctx context.Context, r slog.Record) error {
	escaped := slog.NewRecord(r.Time, r.Level, escapeText(r.Message), r.PC)
	for a := range r.Attrs {
		escaped.AddAttrs(escapeAttr(a))
	}
	return e.Handler.Handle(ctx, escaped)
}

func (e escaper) WithAttrs(attrs []slog.Attr) slog.Handler {
	return escaper{e.Handler.WithAttrs(escapeAttrs(attrs))}
}

func (e escaper) WithGroup(name string) slog.Handler {
	return escaper{e.Handler.WithGroup(escapeKey(name))}
}

func escapeAttrs(attrs []slog.Attr) []slog.Attr {
	escaped := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		escaped[i] = escapeAttr(a)
	}
	return escaped
}

func escapeAttr(a slog.Attr) slog.Attr {
	return slog.Attr{Key: escapeKey(a.Key), Value: escapeValue(a.Value.Resolve())}
}

func escapeValue(v slog.Value) slog.Value {
	if v.Kind() == slog.KindGroup {
		return slog.GroupValue(escapeAttrs(v.Group())...)
	}
	if v.Kind() != slog.KindString && v.Kind() != slog.KindAny {
		return v
	}
	switch v.Any().(type) {
	case nil, []byte:
		return v
	}
	text := textOf(v)
	if strings.ContainsFunc(text, needsEscape) || strings.Contains(text, spelledEscape) {
		return slog.AnyValue([]byte(text)) // tint quotes bytes faithfully
	}
	return slog.StringValue(text)
}

// textOf returns a value's text as slog's own handler would write it.
func textOf(v slog.Value) string {
	marshaler, marshals := v.Any().(encoding.TextMarshaler)
	if marshals {
		return fmt.Sprint(marshaled{marshaler}) // fmt survives a method that panics
	}
	return fmt.Sprintf("%+v", v.Any())
}

type marshaled struct{ encoding.TextMarshaler }

func (m marshaled) String() string {
	text, err := m.MarshalText()
	if err != nil {
		return "!ERROR:" + err.Error()
	}
	return string(text)
}

func escapeKey(key string) string {
	return strings.ReplaceAll(escapeText(key), spelledEscape, `\u001b`)
}

// escapeText spells out whatever could end the line or command a terminal.
func escapeText(text string) string { return printable.EscapeFunc(text, needsEscape) }

// needsEscape is stricter than printable.Escape, so that a log hides no character from a search.
func needsEscape(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }
