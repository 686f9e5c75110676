// Package progress shows how a long job is going: in one line that is kept up
// to date on a terminal, and in occasional lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// Console is stderr. On a terminal it keeps a status line below the log. It is safe for concurrent use.
type Console struct {
	out      io.Writer
	terminal bool

	mutex sync.Mutex
	line  string
}

// New returns the console for a program's stderr.
func New(out io.Writer) *Console { return &Console{out: out, terminal: width(out) >= 0} }

// width returns a terminal's, 0 if it does not say, or -1 for anything else.
func width(out io.Writer) int {
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return -1
	}
	columns, _, _ := term.GetSize(int(file.Fd()))
	return max(0, columns)
}

// Interval returns how often it is worth calling Status.
func (c *Console) Interval() time.Duration {
	if c.terminal {
		return 250 * time.Millisecond
	}
	return 2 * time.Second
}

// Status replaces the status line. An empty one removes it.
func (c *Console) Status(line string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.terminal {
		if columns, runes := width(c.out), []rune(line); columns > 0 && len(runes) >= columns {
			line = string(runes[:columns-1]) // a line that wraps cannot be erased
		}
		c.line = line
		fmt.Fprint(c.out, eraseLine, line)
	} else if line != "" {
		fmt.Fprintln(c.out, line)
	}
}

// Watch keeps the status up to date from another goroutine, until stop is
// called. Off a terminal the lines come ever more rarely, down to one a minute.
func (c *Console) Watch(status func() string) (stop func()) {
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause := c.Interval(); ; {
			select {
			case <-done:
				c.Status("")
				return
			case <-time.After(pause):
				c.Status(status())
			}
			if !c.terminal {
				pause = min(2*pause, time.Minute)
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		watching.Wait()
	})
}

// Write takes whole lines of the log.
func (c *Console) Write(lines []byte) (int, error) { return c.writeTo(c.out, lines) }

// Beside returns a writer for whole lines of results, which keeps them clear of the status line if they share a terminal.
func (c *Console) Beside(stdout io.Writer) io.Writer {
	if c.terminal && width(stdout) >= 0 {
		return beside{c, stdout}
	}
	return stdout
}

type beside struct {
	console *Console
	out     io.Writer
}

func (b beside) Write(lines []byte) (int, error) { return b.console.writeTo(b.out, lines) }

func (c *Console) writeTo(out io.Writer, lines []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.line != "" {
		fmt.Fprint(c.out, eraseLine)
		defer fmt.Fprint(c.out, c.line)
	}
	return out.Write(lines)
}

// Grouped returns a number with commas between its thousands.
func Grouped[Number int | int64 | uint64](n Number) string {
	text := fmt.Sprint(n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}
