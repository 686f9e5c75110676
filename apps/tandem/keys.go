package main

import (
	"crypto/rand"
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
	// resumePrefix starts a --key that is resumePrefix + RANDOM:LINE:UNIX_TIME.
	resumePrefix = "tandem-resume:"
)

var errBadKey = fmt.Errorf("--key must have 1 to %d bytes, with no control characters or spaces", maxKeyBytes)

func isKey(key string) bool {
	return key != "" && len(key) <= maxKeyBytes && !strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r == 0x7f })
}

// keys gives each message of a run its idempotency key.
//
// Without --key they are retry keys, which the app soon forgets. A second run
// therefore cannot send the input again from the top. It is told the line that
// the first run had reached, and when, and carries on only if it is in time.
type keys struct {
	given  string // the user's --key, or empty
	random string

	line    int       // the last to be sent; all before it have been answered
	triedAt time.Time // when that line was first sent, or zero if none has been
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
	case k.line == 0:
		return keys{}, fmt.Errorf("--key is over %v old, so the app may have forgotten it; check whether the message took effect, and if not, send it without this key", resumeWindow)
	}
	return keys{}, fmt.Errorf("--key is over %v old, so the app may have forgotten it; the lines before line %d took effect: check whether that line did, and send the rest without this key", resumeWindow, k.line)
}

func parseResumeKey(flag string) (keys, bool) {
	parts := strings.Split(strings.TrimPrefix(flag, resumePrefix), ":")
	if len(parts) != 3 {
		return keys{}, false
	}
	line, lineErr := strconv.Atoi(parts[1])
	seconds, timeErr := strconv.ParseUint(parts[2], 10, 32)
	k := keys{random: parts[0], line: line, triedAt: time.Unix(int64(seconds), 0)}
	return k, lineErr == nil && timeErr == nil && line >= 0
}

// begin returns the key of a line that is about to be sent. Line 0 is a run's only message.
func (k *keys) begin(line int, now time.Time) string {
	if line != k.line || k.triedAt.IsZero() {
		k.line = line
		k.triedAt = now
	}
	key := k.given
	if key == "" {
		key = frame.RetryKeyPrefix + k.random
	}
	if line == 0 {
		return key
	}
	return key + "/" + strconv.Itoa(line)
}

// advice says how to run the command again without repeating a message.
func (k *keys) advice() string {
	switch {
	case k.given != "":
		return "with --key " + k.given
	case k.triedAt.IsZero():
		return "as it was, since nothing has been sent"
	}
	deadline := k.triedAt.Add(resumeWindow).Format(time.TimeOnly)
	return fmt.Sprintf("by %s with --key %s%s:%d:%d", deadline, resumePrefix, k.random, k.line, k.triedAt.Unix())
}
