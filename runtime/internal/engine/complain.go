package engine

import "time"

const complaintsPerSecond = 10

// rateLimit keeps a flood of bad messages from becoming a flood of logs, which
// are written on the engine's goroutine.
type rateLimit struct {
	since      time.Duration
	allowed    int
	suppressed int
}

// Complain logs an error that clients can cause at will.
func (e *Engine) Complain(message string, details ...any) {
	limit := &e.complaints
	if now := e.config.Elapsed(); now-limit.since >= time.Second {
		limit.since = now
		limit.allowed = 0
	}
	if limit.allowed == complaintsPerSecond {
		limit.suppressed++
		return
	}
	if limit.suppressed > 0 {
		details = append(details, "earlier_not_logged", limit.suppressed)
	}
	limit.allowed++
	limit.suppressed = 0
	e.config.Log.Error(message, details...)
}
