package gateway

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/tandem-platform/tandem/internal/frame"
)

const (
	// A line's number has at most 15 digits, so JavaScript reads it exactly.
	maxFirstLine     = 1e14 - 1
	maxBatchKeyBytes = frame.MaxKeyBytes - len("/999999999999999")
)

// lineKeys gives each line of a batch its own idempotency key, so that a line
// is remembered wherever a reshard takes it, and however the batch is next cut.
type lineKeys struct {
	prefix string // the batch's key and a slash; empty if it has none
	window uint64 // unless it is zero, lines this far apart share a key, and their numbers are its serials
}

func lineKeysOf(r *http.Request, query url.Values) (keys lineKeys, err error) {
	key, err := keyOf(r)
	if err != nil {
		return keys, err
	}
	keys.window, err = countOf(query, "window", 0)
	switch {
	case err != nil:
	case len(key) > maxBatchKeyBytes:
		err = refuse(http.StatusBadRequest, "%s: that of a batch may have up to %d bytes, not %d", keyHeader, maxBatchKeyBytes, len(key))
	case keys.window > 0 && !strings.HasPrefix(key, frame.RetryKeyPrefix):
		err = refuse(http.StatusBadRequest, "window needs an %s that starts with %s", keyHeader, frame.RetryKeyPrefix)
	case key != "":
		keys.prefix = key + "/"
	}
	return keys, err
}

func countOf(query url.Values, name string, fallback uint64) (uint64, error) {
	if !query.Has(name) {
		return fallback, nil
	}
	count, err := strconv.ParseUint(query.Get(name), 10, 64)
	if err != nil || count == 0 || count > maxFirstLine {
		return 0, refuse(http.StatusBadRequest, "%s: %.60q is not a number from 1 up, of at most 14 digits", name, query.Get(name))
	}
	return count, nil
}

func (k lineKeys) of(line uint64) (key string, serial uint64) {
	if k.window > 0 {
		serial = line
		line %= k.window
	}
	var digits [20]byte
	return k.prefix + string(strconv.AppendUint(digits[:0], line, 10)), serial
}

// lentKey serves one batch after another that has no key, so that the gateway's own retries are safe.
type lentKey struct {
	keys   []string // one for each line of a chunk
	serial uint64   // rises with each chunk
}

func (k *lentKey) of(index int) (key string, serial uint64) {
	for len(k.keys) <= index {
		k.keys = append(k.keys, rand.Text())
	}
	return k.keys[index], k.serial
}

// lentKeys is those that are not in use.
type lentKeys struct {
	mutex sync.Mutex
	idle  []*lentKey
}

func (l *lentKeys) take() *lentKey {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.idle) == 0 {
		return new(lentKey)
	}
	key := l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	return key
}

func (l *lentKeys) give(key *lentKey) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.idle = append(l.idle, key)
}
