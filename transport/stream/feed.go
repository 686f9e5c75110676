package stream

import (
	"context"
	"io"
	"sync"

	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	aheadBytes = 1 << 20
	readBytes  = 64 << 10
)

// feed reads a response ahead of its Reader. So all that comes while the caller is
// busy is at hand at once, and a wait can end without losing the connection.
type feed struct {
	end              context.CancelFunc
	arrived, emptied pace.Signal

	mutex   sync.Mutex
	pending []byte
	err     error // it follows what is pending
}

// newFeed takes over the body of a request whose context is life. end ends that.
func newFeed(life context.Context, body io.ReadCloser, end context.CancelFunc) *feed {
	f := &feed{end: end, arrived: pace.NewSignal(), emptied: pace.NewSignal()}
	go f.run(life, body)
	return f
}

func (f *feed) run(life context.Context, body io.ReadCloser) {
	defer body.Close()
	for chunk := make([]byte, readBytes); ; {
		n, err := body.Read(chunk)
		f.mutex.Lock()
		f.pending, f.err = append(f.pending, chunk[:n]...), err
		f.mutex.Unlock()
		f.arrived.Notify()
		if err != nil {
			return
		}
		for f.isFull() {
			if f.emptied.Wait(life) != nil {
				break // so that a read fails, and take reports it
			}
		}
	}
}

func (f *feed) isFull() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return len(f.pending) >= aheadBytes
}

// take waits for some bytes, and appends all that there are.
func (f *feed) take(ctx context.Context, to []byte) ([]byte, error) {
	for {
		f.mutex.Lock()
		found, err := len(f.pending) > 0, f.err
		to, f.pending = append(to, f.pending...), f.pending[:0]
		f.mutex.Unlock()
		if found {
			f.emptied.Notify()
			return to, nil
		} else if err != nil {
			return to, err
		}
		if err := f.arrived.Wait(ctx); err != nil {
			return to, err
		}
	}
}
