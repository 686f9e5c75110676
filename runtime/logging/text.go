package logging

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strconv"
	"sync"
	"unicode/utf8"
)

const timeFormat = "2006-01-02T15:04:05.000Z07:00"

// textHandler writes a record as one line: its time, level and message, and
// then its attributes as slog writes them.
type textHandler struct {
	slog.Handler // writes the attributes to out.attributes
	out          *textOutput
}

type textOutput struct {
	mutex      sync.Mutex
	attributes bytes.Buffer
	to         io.Writer
	colour     bool
}

func newTextHandler(w io.Writer, level slog.Level, colour bool) textHandler {
	out := &textOutput{to: w, colour: colour}
	return textHandler{slog.NewTextHandler(&out.attributes, &slog.HandlerOptions{Level: level}), out}
}

func (h textHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return textHandler{h.Handler.WithAttrs(attrs), h.out}
}

func (h textHandler) WithGroup(name string) slog.Handler {
	return textHandler{h.Handler.WithGroup(name), h.out}
}

func (h textHandler) Handle(ctx context.Context, r slog.Record) error {
	out := h.out
	out.mutex.Lock()
	defer out.mutex.Unlock()
	out.attributes.Reset()
	bare := r
	bare.Message = ""
	if err := h.Handler.Handle(ctx, bare); err != nil {
		return err
	}
	_, attributes, _ := bytes.Cut(out.attributes.Bytes(), []byte(`msg=""`))

	line := out.appendPainted(nil, "2", r.Time.Format(timeFormat))
	colour, level := describeLevel(r.Level)
	line = out.appendPainted(append(line, ' '), colour, level)
	line = appendPrintable(append(line, ' '), r.Message)
	line = appendPrintable(line, string(bytes.TrimSuffix(attributes, []byte("\n"))))
	_, err := out.to.Write(append(line, '\n'))
	return err
}

func describeLevel(level slog.Level) (colour, name string) {
	switch {
	case level >= slog.LevelError:
		return "91", "ERR"
	case level >= slog.LevelWarn:
		return "93", "WRN"
	case level >= slog.LevelInfo:
		return "92", "INF"
	}
	return "2", "DBG"
}

func (out *textOutput) appendPainted(line []byte, colour, text string) []byte {
	if out.colour {
		text = "\x1b[" + colour + "m" + text + "\x1b[0m"
	}
	return append(line, text...)
}

// appendPrintable escapes whatever could end the line or command a terminal.
func appendPrintable(line []byte, text string) []byte {
	for _, r := range text {
		if strconv.IsPrint(r) {
			line = utf8.AppendRune(line, r)
		} else {
			quoted := strconv.QuoteRune(r)
			line = append(line, quoted[1:len(quoted)-1]...)
		}
	}
	return line
}
