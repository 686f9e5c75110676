package engine

import (
	"context"
	"log/slog"
	"time"
)

const linesPerSecond = 10

// rateLimit keeps a flood of bad messages from becoming a flood of logs, which
// are written on the engine's goroutine.
type rateLimit struct {
	since      time.Duration
	allowed    int
	suppressed int
}

// allows reports whether a line may be logged now.
func (l *rateLimit) allows(now time.Duration) bool {
	if now-l.since >= time.Second {
		l.since = now
		l.allowed = 0
	}
	if l.allowed == linesPerSecond {
		l.suppressed++
		return false
	}
	l.allowed++
	return true
}

// log writes a line that has been allowed.
func (l *rateLimit) log(log *slog.Logger, level slog.Level, message string, details []any) {
	if l.suppressed > 0 {
		details = append(details, "earlier_not_logged", l.suppressed)
	}
	l.suppressed = 0
	log.Log(context.Background(), level, message, details...)
}

// Complain logs an error that clients can cause at will.
func (e *Engine) Complain(message string, details ...any) {
	if e.complaints.allows(e.config.Elapsed()) {
		e.complaints.log(e.config.Log, slog.LevelError, message, append(details, e.services.requester.LogAttrs()...))
	}
}

// Report logs a failure that is part of an app's ordinary work. It has a limit of its own, so that it never crowds out a complaint.
func (e *Engine) Report(level slog.Level, message string, details func() []any) {
	if e.config.Log.Enabled(context.Background(), level) && e.refusals.allows(e.config.Elapsed()) {
		e.refusals.log(e.config.Log, level, message, append(details(), e.services.requester.LogAttrs()...))
	}
}
