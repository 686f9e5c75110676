package sqs

import (
	"slices"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

const maxEntries = 10

// onBatch is onQueue for an action whose entries must be fit to be tried one by one.
func onBatch(run func(*call, *queue.Queue) error) func(*call) error {
	return onQueue(func(c *call, q *queue.Queue) error {
		if err := c.checkBatch(); err != nil {
			return err
		}
		return run(c, q)
	})
}

func (c *call) checkBatch() error {
	switch {
	case len(c.Entries) == 0:
		return wire.EmptyBatchRequest.Errorf("There should be at least one %sRequestEntry in the request.", c.Action)
	case len(c.Entries) > maxEntries:
		return wire.TooManyEntriesInBatchRequest.Errorf("Maximum number of entries per request are %d. You have sent %d.", maxEntries, len(c.Entries))
	}
	for i := range c.Entries {
		if id := c.Entries[i].ID; !isPlain(id, maxNameLength, "") {
			return wire.InvalidBatchEntryID.Errorf("A batch entry id can only contain alphanumeric characters, hyphens and underscores. It can be at most 80 letters long.")
		} else if slices.ContainsFunc(c.Entries[:i], func(e wire.Entry) bool { return e.ID == id }) {
			return wire.BatchEntryIDsNotDistinct.Errorf("Id %s repeated.", id)
		}
	}
	return nil
}

// replyToBatch takes each entry's error, and a function to write the fields of one that has none.
func (c *call) replyToBatch(failures []error, fields func(entry int)) {
	var good, bad []int
	for entry, err := range failures {
		if err == nil {
			good = append(good, entry)
		} else {
			bad = append(bad, entry)
		}
	}
	c.reply.Result(c.Action, func() {
		c.reply.Structures(wire.Collection{JSON: "Successful", Item: c.Action + "ResultEntry", Always: true}, len(good), func(i int) {
			if c.reply.Text("Id", c.Entries[good[i]].ID); fields != nil {
				fields(good[i])
			}
		})
		c.reply.Structures(wire.Collection{JSON: "Failed", Item: "BatchResultErrorEntry"}, len(bad), func(i int) {
			e := errorOf(failures[bad[i]])
			c.reply.Text("Id", c.Entries[bad[i]].ID)
			c.reply.Boolean("SenderFault", e.Fault.IsSenders())
			c.reply.Text("Code", e.Fault.Code())
			c.reply.Text("Message", e.Message)
		})
	})
}

// inOneStep checks entries, and has the store take all the good ones at once. It returns a result or an error for each.
func inOneStep[In, Out any](entries []wire.Entry, check func(*wire.Entry) (In, error), apply func(...In) ([]Out, error)) (results []Out, failures []error, err error) {
	failures, good := make([]error, len(entries)), make([]In, 0, len(entries))
	for i := range entries {
		var in In
		if in, failures[i] = check(&entries[i]); failures[i] == nil {
			good = append(good, in)
		}
	}
	if len(good) > 0 {
		if results, err = apply(good...); err != nil {
			return nil, nil, err
		}
	}
	for i, failure := range failures {
		if failure != nil {
			results = slices.Insert(results, i, *new(Out))
		}
	}
	return results, failures, nil
}
