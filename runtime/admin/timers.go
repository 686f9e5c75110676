package admin

import (
	"context"
	"net/url"
	"time"
)

// Timer is a message that the app has set to be handled later.
type Timer struct {
	ID    string    `json:"id"` // identifies the timer to CancelTimer
	Due   time.Time `json:"due"`
	Every string    `json:"every,omitempty"` // the period of a repeating timer, as in "1m30s"
	Message
}

// Timers calls visit for each pending timer, in no particular order, until visit returns an error. Unless
// message is empty, it visits only the timers of the message with that name. The node must be the primary.
func (n Node) Timers(ctx context.Context, message string, visit func(Timer) error) error {
	path := "/timers"
	if message != "" {
		path += "?message=" + url.QueryEscape(message)
	}
	return readLines(ctx, n, path, visit)
}

// CancelTimer cancels the timer with an id that [Node.Timers] has given. The node must be the primary.
// The error wraps [ErrRefused] if the timer is no longer pending.
func (n Node) CancelTimer(ctx context.Context, id string) error {
	return n.order(ctx, "/timers/"+url.PathEscape(id)+"/cancel")
}
