package lobby

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A quarter of the process's files, up to this many, are kept for its data and for the connections that it dials.
	maxOwnFiles = 2048
	// Each port has this many slots of its own, so that no crowd at another can shut it.
	spareSlots = 16
	// An evicted connection may take this long to be closed before another is chosen.
	evictionTime = 10 * time.Millisecond
)

// process is the one budget of this process, since the system has one limit for it.
var process = &budget{openFiles: openFileLimit, started: time.Now()}

// budget shares a limit on open files among the connections to all ports.
type budget struct {
	openFiles func() int
	started   time.Time

	mutex  sync.Mutex
	ports  int
	shared int // slots in use that are no port's spare
	slots  []*Slot
}

// port is a listener's part in a budget.
type port struct {
	budget *budget
	spares int // in use; the budget's mutex guards it
}

// Slot is one connection's open file. The methods of a nil Slot, which is that of a connection
// that is not counted, do nothing and report success.
type Slot struct {
	port      *port
	idleSince atomic.Int64 // by the budget's clock; zero while it is busy
	evicted   atomic.Bool

	// The budget's mutex guards these.
	index  int // in budget.slots; -1 once it is released
	spare  bool
	hangUp func()
}

// now is never zero.
func (b *budget) now() int64 { return 1 + int64(time.Since(b.started)) }

// sharedLimit must be called with the mutex held.
func (b *budget) sharedLimit() int {
	files := b.openFiles()
	return max(files-min(files/4, maxOwnFiles)-b.ports*spareSlots, files/4)
}

// admit returns a slot, or nil if every connection that could make way is busy.
// It waits for half a second at most, and only if the idle connections are all new.
func (p *port) admit(hangUp func()) *Slot {
	var evictedAt time.Time
	for start := time.Now(); time.Since(start) < 2*grace; time.Sleep(pollInterval) {
		if slot := p.take(hangUp, false); slot != nil {
			return slot
		}
		idlest := p.budget.idlest(func(s *Slot) bool { return !s.spare || s.port == p })
		if idlest != nil && idlest.idleFor() >= grace && time.Since(evictedAt) >= evictionTime {
			evictedAt = time.Now()
			idlest.evict()
		}
		slot := p.take(hangUp, true)
		if slot != nil || idlest == nil && evictedAt.IsZero() {
			return slot
		}
	}
	return nil
}

// take returns a shared slot, or else a spare one if that will do, or else nil.
func (p *port) take(hangUp func(), spareWillDo bool) *Slot {
	b := p.budget
	b.mutex.Lock()
	defer b.mutex.Unlock()
	spare := b.shared >= b.sharedLimit()
	switch {
	case !spare:
		b.shared++
	case spareWillDo && p.spares < spareSlots:
		p.spares++
	default:
		return nil
	}
	slot := &Slot{port: p, index: len(b.slots), spare: spare, hangUp: hangUp}
	b.slots = append(b.slots, slot)
	return slot
}

// idlest returns the matching slot that has been idle longest, or nil.
func (b *budget) idlest(matches func(*Slot) bool) (found *Slot) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var earliest int64
	for _, s := range b.slots {
		since := s.idleSince.Load()
		if since != 0 && (found == nil || since < earliest) && !s.evicted.Load() && matches(s) {
			found = s
			earliest = since
		}
	}
	return found
}

func (s *Slot) idleFor() time.Duration {
	since := s.idleSince.Load()
	if since == 0 {
		return 0
	}
	return time.Duration(s.port.budget.now() - since)
}

func (s *Slot) evict() {
	s.evicted.Store(true)
	s.port.budget.mutex.Lock()
	hangUp := s.hangUp
	s.port.budget.mutex.Unlock()
	hangUp()
}

// Idle says that the server waits for the client, from now on. The connection may then be closed to make room.
func (s *Slot) Idle() {
	if s != nil {
		s.idleSince.Store(s.port.budget.now())
	}
}

// Busy says that the connection must not be closed to make room. That is how it starts.
func (s *Slot) Busy() {
	if s != nil {
		s.idleSince.Store(0)
	}
}

// Watch returns a reader that starts the connection's idleness afresh at each read, so that one which is moving bytes makes way last.
func (s *Slot) Watch(from io.Reader) io.Reader { return watched{from, s} }

type watched struct {
	from io.Reader
	slot *Slot
}

func (w watched) Read(p []byte) (int, error) {
	w.slot.Idle()
	return w.from.Read(p)
}

// Evicted reports whether the connection has been chosen to make room.
func (s *Slot) Evicted() bool { return s != nil && s.evicted.Load() }

// EvictNeighbour closes the idlest connection to the same port, and reports whether there was one.
func (s *Slot) EvictNeighbour() bool {
	if s == nil {
		return false
	}
	idlest := s.port.budget.idlest(func(other *Slot) bool { return other.port == s.port && other != s })
	if idlest != nil {
		idlest.evict()
	}
	return idlest != nil
}

// LeaveSpare reports whether the slot is a shared one, or could be made one. A connection that
// will last asks this, so that its port's spare slots stay free for those that matter more.
func (s *Slot) LeaveSpare() bool {
	if s == nil {
		return true
	}
	b := s.port.budget
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if s.spare && s.index >= 0 && b.shared < b.sharedLimit() {
		s.spare = false
		s.port.spares--
		b.shared++
	}
	return !s.spare
}

// Another returns a second slot, for the connection that a proxy dials on this one's behalf. The caller must release it.
func (s *Slot) Another() (_ *Slot, ok bool) {
	if s == nil {
		return nil, true
	}
	second := s.port.admit(nil) // it is never idle, so never evicted
	return second, second != nil
}

// Release gives the slot back, once its file is closed. It may be called again.
func (s *Slot) Release() {
	if s == nil {
		return
	}
	b := s.port.budget
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if s.index < 0 {
		return
	}
	last := len(b.slots) - 1
	b.slots[last].index = s.index
	b.slots[s.index] = b.slots[last]
	b.slots[last] = nil
	b.slots = b.slots[:last]
	s.index = -1
	if s.spare {
		s.port.spares--
	} else {
		b.shared--
	}
}

// SlotOf returns the slot of a connection from Count, even under TLS. It returns nil for any other.
func SlotOf(conn net.Conn) *Slot {
	if counted := countedUnder(conn); counted != nil {
		return counted.slot
	}
	return nil
}
