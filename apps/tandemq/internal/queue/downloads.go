package queue

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// MaxDownloads is how many a queue remembers. They are not replicated, so they last for one term.
const MaxDownloads = 512

// Download says that a reader or a consumer was given some consecutive messages.
type Download struct {
	First uint64
	Count int
	At    time.Time
	By    string
}

type downloads struct {
	mutex    sync.Mutex
	recent   []Download // a ring, once it is full
	oldest   int
	messages atomic.Uint64
}

// NoteDownload records that messages, the first of which was stored at a time, have been given to somebody.
func (q *Queue) NoteDownload(first uint64, count int, uploaded time.Time, by string) {
	next := Download{first, count, time.Now().UTC(), by}
	q.store.waits.observe(next.At.Sub(uploaded), count)
	d := &q.downloads
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.messages.Add(uint64(count)); len(d.recent) < MaxDownloads {
		d.recent = append(d.recent, next)
	} else {
		d.recent[d.oldest], d.oldest = next, (d.oldest+1)%MaxDownloads
	}
}

// Downloads returns the latest, oldest first.
func (q *Queue) Downloads() []Download {
	d := &q.downloads
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Concat(d.recent[d.oldest:], d.recent[:d.oldest])
}

// Downloaded returns how many messages all downloads have had.
func (q *Queue) Downloaded() uint64 { return q.downloads.messages.Load() }

// WaitBounds are the upper bounds of all of Waits' buckets but the last.
var WaitBounds = [...]time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond, time.Second, 10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 24 * time.Hour}

// Waits is a histogram of the time from a message's upload to each download.
type Waits struct {
	Buckets [len(WaitBounds) + 1]atomic.Uint64
	Millis  atomic.Uint64 // their sum
}

// Waits returns those of this term.
func (s *Store) Waits() *Waits { return &s.waits }

func (w *Waits) observe(wait time.Duration, count int) {
	bucket, _ := slices.BinarySearch(WaitBounds[:], wait)
	w.Buckets[bucket].Add(uint64(count))
	w.Millis.Add(uint64(max(wait, 0).Round(time.Millisecond).Milliseconds()) * uint64(count))
}
