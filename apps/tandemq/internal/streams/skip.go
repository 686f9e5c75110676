package streams

import (
	"errors"
	"net/http"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/frontend"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/runtime/app"
)

// skipped is messages that were lost to damage.
type skipped struct {
	First uint64    `json:"first"`
	Last  uint64    `json:"last"`
	Time  time.Time `json:"time"` // when an operator gave them up
}

func (s *server) skip(w http.ResponseWriter, r *http.Request) error {
	p := frontend.ParametersOf(r, "without_peer")
	withoutPeer := p.Flag("without_peer")
	if err := p.Err(); err != nil {
		return err
	}
	q, err := s.QueueOf(r)
	if err != nil {
		return err
	}
	gaps, err := q.SkipDamage(r.Context(), withoutPeer)
	for _, gap := range gaps {
		s.Log.Warn("messages were lost to damage, and will be skipped", "queue", q.Name(), "first", gap.First, "last", gap.Next-1)
	}
	if errors.Is(err, app.ErrPeerAway) {
		return frontend.Refuse(http.StatusFailedDependency, "%v; start it, or if its data is gone for good, skip without the peer", err)
	}
	return writeGaps(w, gaps, err)
}

func (s *server) listSkipped(w http.ResponseWriter, r *http.Request) error {
	if err := frontend.ParametersOf(r).Err(); err != nil {
		return err
	}
	q, err := s.QueueOf(r)
	if err != nil {
		return err
	}
	gaps, err := q.Gaps()
	return writeGaps(w, gaps, err)
}

func writeGaps(w http.ResponseWriter, gaps []queue.Gap, err error) error {
	list := make([]skipped, len(gaps))
	for i, gap := range gaps {
		list[i] = skipped{gap.First, gap.Next - 1, gap.Skipped.UTC()}
	}
	frontend.Extend(w, 0)
	return frontend.Answer(w, map[string][]skipped{"skipped": list}, err)
}
