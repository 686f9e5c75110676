package watch

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/tandem-platform/tandem/internal/printable"
)

const (
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l" // the other screen, with no cursor and no wrapping
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	toTop       = "\x1b[H"
	clearLine   = "\x1b[2K"

	controlC, controlD = 3, 4
)

// screen is a terminal that top has taken over.
type screen struct {
	out      *os.File
	keyboard *term.State // to restore; nil if the input is not a terminal
	shown    string
}

// openScreen calls quit when a key asks for that.
func openScreen(out *os.File, quit func()) (*screen, error) {
	s := &screen{out: out}
	if state, err := term.MakeRaw(int(os.Stdin.Fd())); err == nil {
		s.keyboard = state
		go awaitQuit(os.Stdin, quit) // a read cannot be interrupted, so this may last until the program ends
	}
	if _, err := io.WriteString(out, enterScreen); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func awaitQuit(keyboard io.Reader, quit func()) {
	defer quit()
	for keys := bufio.NewReader(keyboard); ; {
		if key, err := keys.ReadByte(); err != nil || key == 'q' || key == 'Q' || key == controlC || key == controlD {
			return
		}
	}
}

func (s *screen) close() error {
	_, err := io.WriteString(s.out, leaveScreen)
	if s.keyboard != nil {
		err = errors.Join(err, term.Restore(int(os.Stdin.Fd()), s.keyboard))
	}
	return err
}

// draw fits a view to the terminal's present size, and writes it if it has changed.
func (s *screen) draw(view func(width int) []line) error {
	width, height, _ := term.GetSize(int(s.out.Fd())) // some terminals have no size
	width, height = cmp.Or(max(width, 0), 80), cmp.Or(max(height, 0), 24)
	lines, rows := view(width), make([]string, height)
	for i := range min(len(lines), height) {
		rows[i] = lines[i].render(width, printable.WantsColour(s.out))
	}
	frame := toTop + clearLine + strings.Join(rows, "\r\n"+clearLine)
	if frame == s.shown {
		return nil
	}
	s.shown = frame
	_, err := io.WriteString(s.out, frame)
	return err
}
