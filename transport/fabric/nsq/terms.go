package nsq

import (
	"strings"
	"time"
)

// terms are what a client asks of nsqd in IDENTIFY.
type terms struct {
	heartbeat time.Duration // zero for none
	timeout   time.Duration // of a message in flight; zero for nsqd's own
	flush     time.Duration // zero for no buffering
}

// concede gives way on the term that nsqd has refused, and reports whether it could.
// nsqd does not name its limit, and hangs up.
func (t *terms) concede(refused refusal) bool {
	const least = time.Second
	says := func(words string) bool { return strings.Contains(string(refused), words) }
	switch {
	case says("output buffer timeout") && t.flush > 0:
		t.flush = 0
	case says("msg timeout") && t.timeout > least:
		t.timeout = max(t.timeout/2, least)
	case says("heartbeat interval") && t.heartbeat > least:
		t.heartbeat = max(t.heartbeat/2, least)
	default:
		return false
	}
	return true
}
