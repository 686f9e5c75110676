// Package copier copies queues to a server, from another or from a backup's files.
//
// A copy is a producer named after its source's id, whose bookmark is the source's next
// sequence. So the copier keeps nothing, and either kind of copy resumes where the other ended.
package copier

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/tandem-platform/tandem/transport/stream"
)

// Job is where queues go, and which.
type Job struct {
	To           *stream.Client
	Only, Except []string // patterns, as path.Match has them
	Prefix       string   // for each copy's name
	Log          *slog.Logger

	Copied, Missed atomic.Uint64 // messages; those missed had been dropped from their source
}

// Check returns an error if a pattern is malformed.
func (j *Job) Check() error {
	for _, pattern := range slices.Concat(j.Only, j.Except) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
	}
	return nil
}

func (j *Job) wants(name string) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // it has been checked
		return matched
	}
	return (len(j.Only) == 0 || slices.ContainsFunc(j.Only, matches)) && !slices.ContainsFunc(j.Except, matches)
}

func producerFor(id string) string { return "copy:" + id }

// replica is one queue's copy.
type replica struct {
	job      *Job
	source   string
	producer *stream.Producer
	batch    stream.Batch
	next     uint64 // in the source, after the batch; zero before the first message
}

func (j *Job) open(ctx context.Context, name, id string) (*replica, error) {
	producer, err := j.To.Producer(ctx, j.Prefix+name, producerFor(id))
	if err != nil {
		return nil, err
	}
	r := &replica{job: j, source: name, producer: producer}
	if r.next, err = strconv.ParseUint(producer.Bookmark(), 10, 64); err != nil && producer.Sent() > 0 {
		return nil, fmt.Errorf("queue %s: another program has used the producer %s", j.Prefix+name, producerFor(id))
	}
	return r, nil
}

// add passes over a message that the copy has.
func (r *replica) add(ctx context.Context, sequence uint64, envelope, body []byte) error {
	if sequence < r.next {
		return nil
	}
	r.skipTo(sequence)
	r.next = sequence + 1
	if err := r.batch.Add(envelope, body); err != nil || !r.batch.Full() {
		return err
	}
	return r.flush(ctx)
}

func (r *replica) skipTo(sequence uint64) {
	if r.next != 0 && sequence > r.next {
		r.job.Missed.Add(sequence - r.next)
		r.job.Log.Warn("messages were dropped before they could be copied", "queue", r.source, "first", r.next, "last", sequence-1)
	}
	r.next = max(r.next, sequence)
}

func (r *replica) flush(ctx context.Context) error {
	r.batch.Bookmark, r.batch.SkipChildren = strconv.FormatUint(r.next, 10), true
	if err := r.producer.Append(ctx, &r.batch); err != nil {
		return err
	}
	r.job.Copied.Add(uint64(r.batch.Len()))
	r.batch.Reset()
	return nil
}
