package queue

import (
	"errors"
	"io"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/segment"
)

const (
	maxAheadBytes   = 8 << 20
	spareAheadBytes = 32 << 10 // beyond what consumers have asked for
	entryBytes      = 128      // about what an entry takes besides its run
	maxSkipped      = 1024     // messages that were handed over; past that, seeking is quicker than reading on
	aheadLifetime   = 5 * time.Second
)

// entry is a run near a queue's cursor.
type entry struct {
	run     segment.Run
	place   ledger.Place
	group   string
	expires int64
}

// window is consecutive entries. It is never changed.
type window []*entry

// from returns it without the entries that end before a sequence.
func (w window) from(sequence uint64) window {
	return w[sort.Search(len(w), func(i int) bool { return w[i].run.Next() > sequence }):]
}

func (w window) at(sequence uint64) *entry {
	if rest := w.from(sequence); len(rest) > 0 && rest[0].run.First <= sequence {
		return rest[0]
	}
	return nil
}

// readAhead has the messages at a queue's cursor in memory, since a transaction cannot
// wait for the disk. Consumers fill it on their own goroutines. It is only a cache: a
// transaction that finds too little says so, and is tried again.
type readAhead struct {
	current atomic.Pointer[window]
	cursor  atomic.Uint64 // as the last transaction left it
	demand  atomic.Int64  // what the consumers that are under way may take

	mutex  sync.Mutex
	reader *Reader // it follows the window
	expiry *time.Timer
}

func (a *readAhead) window() window {
	if w := a.current.Load(); w != nil {
		return *w
	}
	return nil
}

func (a *readAhead) covers(q *Queue) (cursor, goal uint64, covered bool) {
	cursor = a.cursor.Load()
	goal = min(cursor+uint64(a.demand.Load()), q.Next())
	w := a.window()
	return cursor, goal, goal <= cursor || w.at(cursor) != nil && w[len(w)-1].run.Next() >= goal
}

func (a *readAhead) fill(q *Queue) error {
	if _, _, covered := a.covers(q); covered {
		return nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	cursor, goal, covered := a.covers(q)
	if covered {
		return nil
	}
	w := slices.Clone(a.window().from(cursor))
	if w.at(cursor) == nil {
		if w = nil; a.reader == nil || cursor < a.reader.next || cursor > a.reader.next+maxSkipped {
			a.reader = q.Read(cursor)
		}
		a.reader.next = cursor
	}
	w, err := a.extend(w, goal)
	a.current.Store(&w)
	if a.expiry == nil {
		a.expiry = time.AfterFunc(aheadLifetime, a.forget)
	}
	if errors.Is(err, io.EOF) || w.at(cursor) != nil { // damage further on is for later
		return nil
	}
	return err
}

func (a *readAhead) extend(w window, goal uint64) (window, error) {
	bytes, spare := 0, 0
	for _, e := range w {
		bytes += int(e.place.Size) + entryBytes
	}
	for bytes < maxAheadBytes && spare < spareAheadBytes {
		run, place, err := a.reader.nextRun()
		if err != nil {
			return w, err
		}
		envelope, err := EnvelopeOf(run)
		if err != nil {
			a.reader = a.reader.queue.Read(run.First)
			return w, a.reader.queue.unreadable(place.Segment, place.Offset, err)
		}
		w = append(w, &entry{run.Clone(), place, envelope.Group, expiryOf(&envelope)})
		if bytes += int(place.Size) + entryBytes; run.Next() >= goal {
			spare += int(place.Size) + entryBytes
		}
	}
	return w, nil
}

// forget keeps a queue that has gone quiet from holding memory.
func (a *readAhead) forget() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.current.Store(nil)
	a.reader, a.expiry = nil, nil
}
