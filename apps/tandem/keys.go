package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
)

const (
	maxKeyBytes = 200 // leaves room for a line's number

	// resumeWindow is how long after its first try a message with a retry key may be
	// sent by another run. That run has maxTimeout more, within the key's lifetime.
	resumeWindow = frame.ReplyGuarantee - maxTimeout
	// resumePrefix starts a --key that is resumePrefix + RANDOM:FIRST_LINE:LAST_LINE:UNIX_TIME.
	resumePrefix = "tandem-resume:"
)

var errBadKey = fmt.Errorf("--key must have 1 to %d bytes, with no control characters or spaces", maxKeyBytes)

func isKey(key string) bool {
	return key != "" && len(key) <= maxKeyBytes && !strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r == 0x7f })
}

// keys gives each message of a run its idempotency key.
//
// Without --key they are retry keys, which the app soon forgets. A second run
// therefore cannot send the input again from the top. It is told the lines that
// the first run had reached, and when, and carries on only if it is in time.
type keys struct {
	given  string // the user's --key, or empty
	random string

	// The lines that have been sent and not answered. All before them have been answered.
	first, last int
	triedAt     time.Time // when the first of them was first sent, or zero if none has been
}

// newKeys takes the value of --key, which may be empty.
func newKeys(flag string, now time.Time) (keys, error) {
	if flag == "" {
		return keys{random: rand.Text()}, nil
	}
	if !strings.HasPrefix(flag, resumePrefix) {
		return keys{given: flag}, nil
	}
	k, ok := parseResumeKey(flag)
	switch {
	case !ok:
		return keys{}, fmt.Errorf("--key starts with %s, but is not a key that this command printed", resumePrefix)
	case now.Sub(k.triedAt) < resumeWindow:
		return k, nil
	case k.last == 0:
		return keys{}, fmt.Errorf("--key is over %v old, so the app may have forgotten it; check whether the message took effect, and if not, send it without this key", resumeWindow)
	}
	return keys{}, fmt.Errorf("--key is over %v old, so the app may have forgotten it; the lines before line %d took effect: check how many did from there to line %d, and send the rest without this key", resumeWindow, k.first, k.last)
}

func parseResumeKey(flag string) (keys, bool) {
	parts := strings.Split(strings.TrimPrefix(flag, resumePrefix), ":")
	if len(parts) != 4 {
		return keys{}, false
	}
	first, firstErr := strconv.Atoi(parts[1])
	last, lastErr := strconv.Atoi(parts[2])
	seconds, timeErr := strconv.ParseUint(parts[3], 10, 32)
	k := keys{random: parts[0], first: first, last: last, triedAt: time.Unix(int64(seconds), 0)}
	return k, errors.Join(firstErr, lastErr, timeErr) == nil && first >= 0 && last >= 0
}

// begin notes the lines that are about to be sent. Line 0 is a run's only message.
func (k *keys) begin(first, last int, now time.Time) {
	if first > k.last || k.triedAt.IsZero() {
		k.triedAt = now
	}
	k.first = first
	k.last = max(k.last, last)
}

// key returns that of a run's only message, or of its batches.
func (k *keys) key() string { return cmp.Or(k.given, frame.RetryKeyPrefix+k.random) }

// advice says how to run the command again without repeating a message.
func (k *keys) advice() string {
	switch {
	case k.given != "":
		return "with --key " + k.given
	case k.triedAt.IsZero():
		return "as it was, since nothing has been sent"
	}
	deadline := k.triedAt.Add(resumeWindow).Format(time.TimeOnly)
	return fmt.Sprintf("by %s with --key %s%s:%d:%d:%d", deadline, resumePrefix, k.random, k.first, k.last, k.triedAt.Unix())
}
