package engine

import "time"

// LastTime returns when the last record was made, as its handlers saw it.
func (e *Engine) LastTime() time.Time { return time.Unix(0, e.lastNanos).UTC() }
