package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tandem-platform/tandem/transport/fabric"
)

// maxDoubts is how many partitions' doubts one error tells of.
const maxDoubts = 8

// outcome is that of checking one partition.
type outcome struct {
	first uint64 // its oldest sequence
	err   error
}

// admit checks the partitions that are not being read, and starts to read those that it can reach. It
// returns why it cannot reach each of the rest. If any needs an operator, it starts none.
func (r *reader) admit(ctx context.Context, topic layout) (unreached []error, _ error) {
	outcomes := make([]outcome, len(r.lanes))
	led := map[int32][]int32{}
	for p, node := range topic.leaders {
		if !r.lanes[p].admitted {
			led[node] = append(led[node], int32(p))
		}
	}
	var checking sync.WaitGroup
	for node, partitions := range led {
		checking.Go(func() { r.check(ctx, node, partitions, outcomes) })
	}
	checking.Wait()

	var doubts []error
	var reached []int32
	for _, p := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(led))...))) {
		err := r.broker.denied(outcomes[p].err, "Describe", "")
		switch {
		case err == nil:
			reached = append(reached, p)
		case errors.Is(err, fabric.ErrDenied):
			return nil, err
		case errors.Is(err, fabric.ErrUncertain):
			doubts = append(doubts, err)
		default:
			unreached = append(unreached, fmt.Errorf("partition %d: %w", p, err))
		}
	}
	if len(doubts) > 0 {
		return nil, errors.Join(doubts[:min(len(doubts), maxDoubts)]...)
	}
	r.start(reached, outcomes)
	return unreached, nil
}

// check sets the outcomes of the partitions that one node leads.
func (r *reader) check(ctx context.Context, node int32, partitions []int32, outcomes []outcome) {
	fail := func(err error) {
		for _, p := range partitions {
			outcomes[p].err = err
		}
	}
	if node == noLeader {
		fail(errors.New("it has no leader"))
		return
	}
	l := leader{r.broker, r.client.Broker(int(node)), r.layout.id}
	starts, err := l.offsets(ctx, partitions, earliest)
	if err != nil {
		fail(err)
		return
	}
	ends, err := l.offsets(ctx, partitions, latest)
	if err != nil {
		fail(err)
		return
	}
	for _, p := range partitions {
		found, err := l.lane(r.home, starts[p], ends[p])
		if err == nil {
			err = r.lanes[p].cursor.Seek(ctx, found)
		}
		outcomes[p] = outcome{found.First, err}
	}
}

func (r *reader) start(partitions []int32, outcomes []outcome) {
	if len(partitions) == 0 {
		return
	}
	offsets := map[int32]kgo.Offset{}
	r.mutex.Lock()
	for _, p := range partitions {
		l := &r.lanes[p]
		next := l.cursor.After().Seq
		oldest := outcomes[p].first - 1
		if next > 0 && next < oldest {
			l.lost = oldest - next
		}
		l.start = int64(max(next, oldest))
		l.admitted = true
		offsets[p] = kgo.NoResetOffset().At(l.start)
		r.anchors = append(r.anchors, l.cursor.Anchor()...)
	}
	r.mutex.Unlock()
	r.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{r.broker.topic: offsets})
}
