package queue

import "github.com/tandem-platform/tandem/apps/tandemq/internal/ledger"

// Progress is how far consumers have got with a message.
type Progress string

// The stages. A message that consumers passed over because it had expired is Taken too.
const (
	Waiting  Progress = "waiting"
	Delayed  Progress = "delayed"
	InFlight Progress = "in flight"
	Taken    Progress = "taken"
)

// Stored names a message. Aside is that of its run.
type Stored struct {
	Sequence uint64
	Aside    bool
}

// ProgressOf returns the stage of each of some messages. Unlike their downloads, it outlasts a restart.
func (q *Queue) ProgressOf(messages []Stored) ([]Progress, error) {
	stages := make([]Progress, len(messages))
	err := q.view(func(b *book) {
		for i, m := range messages {
			stages[i] = b.progressOf(m)
		}
	})
	return stages, err
}

func (b *book) progressOf(m Stored) Progress {
	h, held := b.row.Held().Get(m.Sequence)
	switch {
	case !held && (m.Aside || m.Sequence < b.row.Cursor()):
		return Taken
	case held && h.Standing() == ledger.StandingLeased:
		return InFlight
	case held && h.Standing() == ledger.StandingDelayed:
		return Delayed
	}
	return Waiting
}
