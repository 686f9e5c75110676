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

// waits is a histogram of the time from a message's upload to each download.
type waits struct {
	buckets [len(WaitBounds) + 1]atomic.Uint64
	millis  atomic.Uint64 // the sum of the times
}

// Waits returns how many of this primary's downloads waited for each bucket's time, and the sum of their waits.
func (s *Store) Waits() (counts []uint64, seconds float64) {
	for i := range s.waits.buckets {
		counts = append(counts, s.waits.buckets[i].Load())
	}
	return counts, float64(s.waits.millis.Load()) / 1000
}

func (w *waits) observe(wait time.Duration, count int) {
	bucket, _ := slices.BinarySearch(WaitBounds[:], wait)
	w.buckets[bucket].Add(uint64(count))
	w.millis.Add(uint64(max(wait, 0).Round(time.Millisecond).Milliseconds()) * uint64(count))
}
