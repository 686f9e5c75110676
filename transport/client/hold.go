package client

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/frame"
)

// A hold that lasts is logged again at this interval.
const holdLogInterval = 30 * time.Second

// hold is why the app is holding a client's work back. The app says so in its heartbeats.
type hold struct {
	log *slog.Logger // nil to log nothing

	mutex             sync.Mutex
	reason            string
	heardAt, loggedAt time.Time
}

func (h *hold) note(reason string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.reason = reason
	h.heardAt = time.Now()
	if h.log != nil && time.Since(h.loggedAt) > holdLogInterval {
		h.loggedAt = h.heardAt
		h.log.Warn("the app is holding messages back", "reason", reason)
	}
}

// explain adds the reason for a hold that is in force to the error that ended a wait.
func (h *hold) explain(err error) error {
	if err == nil {
		return nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if time.Since(h.heardAt) > frame.Silence {
		return err
	}
	return fmt.Errorf("%w: the app is holding work back, because %s", err, h.reason)
}
