package logging

import (
	"io"
	"sync"
	"time"
)

const (
	writeTimeout    = 50 * time.Millisecond // half the shortest silence for which a node is given up
	maxSpooledBytes = 256 << 10
)

// spool writes on another goroutine, so that a file that blocks cannot stop the
// engine. While the file keeps up, Write waits for it, and an exit loses nothing.
type spool struct {
	to     io.Writer
	report func(dropped int) // called when the file takes lines again

	mutex   sync.Mutex
	pending []byte
	dropped int
	drained chan struct{} // nil while no goroutine is writing
	stalled bool          // a Write has given up on that goroutine
}

func (s *spool) Write(line []byte) (int, error) {
	if drained := s.add(line); drained != nil {
		select {
		case <-drained:
		case <-time.After(writeTimeout):
			s.mutex.Lock()
			s.stalled = s.drained == drained
			s.mutex.Unlock()
		}
	}
	return len(line), nil
}

// add returns what to wait for, if that is worth while.
func (s *spool) add(line []byte) chan struct{} {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.drained == nil {
		s.drained = make(chan struct{})
		go s.drain()
	} else if s.dropped > 0 || len(s.pending)+len(line) > maxSpooledBytes {
		s.dropped++
		return nil
	}
	s.pending = append(s.pending, line...)
	if s.stalled {
		return nil
	}
	return s.drained
}

func (s *spool) drain() {
	for lines, dropped := s.take(); len(lines)+dropped > 0; lines, dropped = s.take() {
		_, _ = s.to.Write(lines) // there is nowhere to report a failure
		if dropped > 0 {
			s.report(dropped)
		}
	}
}

// take returns what is to be written. If that is nothing, drain's turn is over.
func (s *spool) take() (lines []byte, dropped int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	lines = s.pending
	dropped = s.dropped
	s.pending = nil
	s.dropped = 0
	if len(lines)+dropped == 0 {
		close(s.drained)
		s.drained, s.stalled = nil, false
	}
	return lines, dropped
}
