// Package linktest has connections in memory, and checks of frames, for tests of a node's parts.
package linktest

import (
	"bytes"
	"encoding/hex"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/runtime/internal/link"
	"github.com/tandem-platform/tandem/transport/secure"
)

// Conn is one end of a connection in memory.
type Conn struct {
	// Window is how many bytes this end may have written that the other has not read.
	Window int

	other  *Conn
	unread []byte
	closed bool
}

// Pipe returns the two ends of a connection.
func Pipe() (a, b *Conn) {
	a = &Conn{Window: math.MaxInt}
	b = &Conn{Window: math.MaxInt, other: a}
	a.other = b
	return a, b
}

func (c *Conn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 && c.other.closed {
		return 0, io.EOF
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *Conn) Write(p []byte) (int, error) {
	if c.other.closed {
		return 0, &link.ConnError{Err: io.ErrClosedPipe}
	}
	n := min(len(p), c.Window-len(c.other.unread))
	c.other.unread = append(c.other.unread, p[:n]...)
	return n, nil
}

// Close implements link.Conn.
func (c *Conn) Close() error {
	c.closed = true
	return nil
}

// Remote implements link.Conn.
func (c *Conn) Remote() string { return "pipe" }

// Network is a link.Network whose connections a test makes and takes.
type Network struct {
	Dialled []*Conn // the far end of each connection that the node has made
	waiting []*Conn
}

// Connect returns the far end of a connection that the node will accept.
func (n *Network) Connect() *Conn {
	near, far := Pipe()
	n.waiting = append(n.waiting, near)
	return far
}

// Accept implements link.Network.
func (n *Network) Accept() (link.Conn, secure.Identity) {
	if len(n.waiting) == 0 {
		return nil, secure.Identity{}
	}
	conn := n.waiting[0]
	n.waiting = n.waiting[1:]
	return conn, secure.Identity{}
}

// Dial implements link.Network.
func (n *Network) Dial(string) link.Conn {
	near, far := Pipe()
	n.Dialled = append(n.Dialled, far)
	return near
}

// Codec reads and writes one kind of frame.
type Codec[Frame any] struct {
	Kind   block.Kind
	Parse  func(block.Block) (Frame, error)
	Append func(Frame, []byte) []byte
}

// RoundTrip checks that a body which parses is written back with the same meaning.
func (c Codec[Frame]) RoundTrip(t *testing.T, body []byte) {
	t.Helper()
	first, err := c.Parse(block.Append(nil, c.Kind, body))
	if err != nil {
		return
	}
	second, err := c.Parse(c.Append(first, nil))
	if err != nil || !reflect.DeepEqual(second, first) {
		t.Errorf("%+v comes back as %+v, error %v", first, second, err)
	}
}

// Recorded returns this kind's frames in a release's transcript. There must be some, and each must be written as it was.
func (c Codec[Frame]) Recorded(t *testing.T, release, transcript string) (frames []Frame) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(release, "frames", transcript))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		raw, _ := hex.DecodeString(strings.TrimSpace(line[1:])) // a bad line does not parse
		b, err := block.Parse(raw, len(raw))
		if err != nil {
			t.Fatal(err)
		}
		if b.Kind() != c.Kind {
			continue
		}
		frame, err := c.Parse(b)
		if err != nil || !bytes.Equal(c.Append(frame, nil), b) {
			t.Errorf("%x is read as %+v, error %v", b, frame, err)
		}
		frames = append(frames, frame)
	}
	if len(frames) == 0 {
		t.Fatalf("%s has no frame of kind %d", transcript, c.Kind)
	}
	return frames
}

// Releases returns the folders of fixtures in package compat, for a test of a package beside it.
func Releases(t *testing.T) []string {
	dirs, err := filepath.Glob("../compat/testdata/v*")
	if err != nil || len(dirs) == 0 {
		t.Fatalf("no release has fixtures: %v", err)
	}
	return dirs
}
