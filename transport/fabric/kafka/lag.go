package kafka

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/fabric"
)

const (
	commitEvery = time.Second
	// An offset that has not moved is committed again this often, so that it does not expire.
	recommitEvery = 10 * time.Minute
)

// showLag commits how far the app has got, for Kafka's own tools. Nothing reads those offsets back,
// so a failure is only logged.
func (r *reader) showLag(from fabric.Reading) {
	group := "tandem." + r.broker.topic + "." + from.Consumer + ".reader"
	var committed map[int32]kadm.Offset
	var committedAt time.Time
	warned := false
	for range pace.Ticks(r.life, commitEvery) {
		offsets := r.handledOffsets(from)
		if maps.Equal(offsets, committed) && time.Since(committedAt) < recommitEvery {
			continue
		}
		err := r.commit(group, offsets)
		if err == nil {
			committed = offsets
			committedAt = time.Now()
		} else if !warned && r.life.Err() == nil {
			warned = true
			r.log.Warn("cannot show the app's lag in a consumer group; messages are not affected", "error", r.broker.denied(err, "Read", group))
		}
	}
}

func (r *reader) handledOffsets(from fabric.Reading) map[int32]kadm.Offset {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	offsets := map[int32]kadm.Offset{}
	for p := range r.lanes {
		l := &r.lanes[p]
		if !l.admitted {
			continue
		}
		at := l.start
		if handled := from.Handled(l.name); handled.After(l.cursor.After()) {
			at = int64(handled.Seq)
		}
		offsets[int32(p)] = kadm.Offset{Topic: r.broker.topic, Partition: int32(p), At: at, LeaderEpoch: -1}
	}
	return offsets
}

func (r *reader) commit(group string, offsets map[int32]kadm.Offset) error {
	ctx, cancel := context.WithTimeout(r.life, answerTimeout)
	defer cancel()
	answers, err := kadm.NewClient(r.client).CommitOffsets(ctx, group, kadm.Offsets{r.broker.topic: offsets})
	return cmp.Or(err, answers.Error())
}
