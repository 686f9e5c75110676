package demo

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const eraseLine = "\r\x1b[K"

// console is stderr. On a terminal it keeps a status line below the log.
type console struct {
	out      io.Writer
	terminal bool

	mutex sync.Mutex
	line  string
}

func newConsole(out io.Writer) *console {
	file, isFile := out.(*os.File)
	return &console{out: out, terminal: isFile && term.IsTerminal(int(file.Fd()))}
}

func (c *console) interval() time.Duration {
	if c.terminal {
		return 250 * time.Millisecond
	}
	return 2 * time.Second
}

// Write takes whole lines.
func (c *console) Write(lines []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.line == "" {
		return c.out.Write(lines)
	}
	_, err := fmt.Fprintf(c.out, "%s%s%s", eraseLine, lines, c.line)
	return len(lines), err
}

func (c *console) status(line string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.terminal {
		c.line = line
		fmt.Fprint(c.out, eraseLine, line)
	} else if line != "" {
		fmt.Fprintln(c.out, line)
	}
}

func grouped[Number int | uint64](n Number) string {
	return message.NewPrinter(language.English).Sprint(n)
}
