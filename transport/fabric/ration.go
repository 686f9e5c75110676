package fabric

import "time"

const (
	firstRationBytes = 128 << 10
	minRationBytes   = 4 << 10

	// A write that is quicker than this is far from any driver's deadline.
	quickWrite = time.Second
)

// ration is how many bytes an outlet gives one Write. It starts small, doubles while
// writes are quick, and falls when one fails slowly. So a backlog drains over a slow link.
type ration int

// cut returns the messages that fit, and at least one. All of them have total bytes.
func (r ration) cut(messages []Outgoing, total int) []Outgoing {
	if total <= int(r) {
		return messages
	}
	bytes := 0
	for i := range messages {
		bytes += len(messages[i].Body)
		if bytes > int(r) {
			return messages[:max(i, 1)]
		}
	}
	return messages
}

// adjust follows a Write. limited says that the broker took all that it was given, and more was waiting.
func (r *ration) adjust(took time.Duration, limited bool, err error) {
	switch {
	case took >= quickWrite && err != nil:
		*r = max(*r/4, minRationBytes)
	case took < quickWrite && limited:
		*r = min(*r*2, 2*windowBytes)
	}
}
