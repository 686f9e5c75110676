package compat

import (
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/internal/launch"
)

// transcript is a connection's frames. It is stored as a line for each: an arrow, and the bytes in hex.
type transcript []said

type said struct {
	arrow string
	frame block.Block
}

const fromDialler, fromNode = ">", "<"

func readTranscript(t *testing.T, path string) (all transcript) {
	text, err := os.ReadFile(path)
	must(t, err)
	for line := range strings.Lines(string(text)) {
		arrow, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		raw, err := hex.DecodeString(digits)
		must(t, err)
		frame, err := block.Parse(raw, len(raw))
		must(t, err)
		all = append(all, said{arrow, frame})
	}
	return all
}

func (all transcript) dialled() []block.Block  { return all.from(fromDialler) }
func (all transcript) answered() []block.Block { return all.from(fromNode) }

func (all transcript) from(arrow string) (frames []block.Block) {
	for _, s := range all {
		if s.arrow == arrow {
			frames = append(frames, s.frame)
		}
	}
	return frames
}

// tap passes connections on to a node, and keeps their frames.
type tap struct {
	t        *testing.T
	listener net.Listener
	copying  sync.WaitGroup

	mutex       sync.Mutex
	transcripts []transcript
}

func listen(t *testing.T) net.Listener {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func dial(t *testing.T, address string) net.Conn {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func newTap(t *testing.T, node string) *tap {
	p := &tap{t: t, listener: listen(t)}
	p.copying.Go(func() {
		for {
			near, err := p.listener.Accept()
			if err != nil {
				return
			}
			far, err := new(net.Dialer).DialContext(t.Context(), "tcp", node)
			if err != nil {
				near.Close()
				continue
			}
			p.mutex.Lock()
			index := len(p.transcripts)
			p.transcripts = append(p.transcripts, nil)
			p.mutex.Unlock()
			p.copying.Go(func() { p.pass(index, fromDialler, near, far); _ = far.(*net.TCPConn).CloseWrite() })
			p.copying.Go(func() { p.pass(index, fromNode, far, near); near.Close(); far.Close() })
		}
	})
	return p
}

func (p *tap) pass(index int, arrow string, from, to net.Conn) {
	for frames := block.NewScanner(from, math.MaxInt32); ; {
		frame, err := frames.Next()
		if err != nil {
			return
		}
		p.mutex.Lock()
		p.transcripts[index] = append(p.transcripts[index], said{arrow, slices.Clone(frame)})
		p.mutex.Unlock()
		_, _ = to.Write(frame) // the other direction ends the connection
	}
}

func (p *tap) address() string { return p.listener.Addr().String() }

// say sends one frame, and waits for the answer.
func (p *tap) say(frame block.Block) {
	conn := dial(p.t, p.address())
	defer conn.Close()
	_, err := conn.Write(frame)
	must(p.t, err)
	_, err = block.NewScanner(conn, math.MaxInt32).Next()
	must(p.t, err)
}

func (p *tap) transcript() transcript {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.MaxFunc(p.transcripts, func(a, b transcript) int { return len(a) - len(b) })
}

// await waits until a frame of some kind has passed.
func (p *tap) await(ctx context.Context, kind block.Kind) {
	must(p.t, launch.Await(ctx, "a frame", func(context.Context) error {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if !slices.ContainsFunc(slices.Concat(p.transcripts...), func(s said) bool { return s.frame.Kind() == kind }) {
			return fmt.Errorf("none is of kind %d", kind)
		}
		return nil
	}))
}

// save waits until the connections have ended, and keeps the one that said most.
func (p *tap) save(path string) {
	p.close()
	p.transcript().write(p.t, path)
}

// saveAll keeps every connection, one after another.
func (p *tap) saveAll(path string) {
	p.close()
	slices.Concat(p.transcripts...).write(p.t, path)
}

func (p *tap) close() {
	p.listener.Close()
	p.copying.Wait()
}

func (all transcript) write(t *testing.T, path string) {
	var text []byte
	for _, s := range all {
		text = fmt.Appendf(text, "%s %x\n", s.arrow, []byte(s.frame))
	}
	must(t, os.WriteFile(path, text, 0o666))
}
