package sqs

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

const maxMovesPerSecond = 500

// taskHandle is what a task's handle holds, as JSON in base64, like SQS's.
type taskHandle struct {
	TaskID    string `json:"taskId"`
	SourceARN string `json:"sourceArn"`
}

func newTaskHandle(sourceARN string) string {
	text, _ := json.Marshal(taskHandle{uuid.NewString(), sourceARN}) // strings cannot fail
	return base64.StdEncoding.EncodeToString(text)
}

func (c *call) queueAt(parameter, arn string) (*queue.Queue, error) {
	if arn == "" {
		return nil, missing(parameter)
	}
	q, err := c.Store.Get(nameIn(arn))
	if err != nil {
		return nil, wire.ResourceNotFound.Errorf("The resource that you specified for the %s parameter doesn't exist.", parameter)
	}
	return q, nil
}

func (c *call) startMove() (err error) {
	m := &move{handle: newTaskHandle(c.SourceARN), sourceARN: c.SourceARN, destinationARN: c.DestinationARN, perSecond: c.MessagesPerSecond.Value, started: time.Now()}
	if m.from, err = c.queueAt("SourceArn", c.SourceARN); err == nil && c.DestinationARN != "" {
		m.to, err = c.queueAt("DestinationArn", c.DestinationARN)
	}
	switch {
	case err != nil:
		return err
	case c.MessagesPerSecond.Present && (m.perSecond < 1 || m.perSecond > maxMovesPerSecond):
		return invalid(m.perSecond, "MaxNumberOfMessagesPerSecond", "You must enter a number that's between 1 and 500.")
	case !slices.ContainsFunc(c.Store.All(), func(q *queue.Queue) bool { return q.Setup().DeadLetters == m.from.Name() }):
		return wire.InvalidParameterValue.Errorf("Source queue must be configured as a Dead Letter Queue.")
	case m.to == m.from, m.to != nil && m.to.Setup().Ordered != m.from.Setup().Ordered:
		return wire.InvalidParameterValue.Errorf("The destination must be another queue, of the same type as the source.")
	}
	stats, err := m.from.Stats()
	if err != nil {
		return err
	}
	m.total = stats.Waiting
	if err = c.moves.start(c.Store, m); err == nil {
		c.reply.Result(c.Action, func() { c.reply.Text("TaskHandle", m.handle) })
	}
	return err
}

func (c *call) cancelMove() error {
	if c.TaskHandle == "" {
		return missing("TaskHandle")
	}
	var handle taskHandle
	text, err := base64.StdEncoding.DecodeString(c.TaskHandle)
	if err != nil || json.Unmarshal(text, &handle) != nil || handle.SourceARN == "" {
		return wire.InvalidParameterValue.Errorf("Value for parameter TaskHandle is invalid.")
	}
	if _, err := c.queueAt("SourceArn", handle.SourceARN); err != nil {
		return err
	}
	found := c.moves.matching(func(m *move) bool { return m.handle == c.TaskHandle && m.status() == running })
	if len(found) == 0 {
		return wire.ResourceNotFound.Errorf("Task does not exist.")
	}
	found[0].stop()
	<-found[0].ended
	c.reply.Result(c.Action, func() { c.reply.Integer("ApproximateNumberOfMessagesMoved", int64(found[0].moved.Load())) })
	return nil
}

func (c *call) listMoves() error {
	source, err := c.queueAt("SourceArn", c.SourceARN)
	limit := c.MaxResults.Or(1)
	if err != nil {
		return err
	} else if limit < 1 || limit > maxEntries {
		return invalid(limit, "MaxResults", "MaxResults must be an integer between 1 and 10.")
	}
	found := c.moves.matching(func(m *move) bool { return m.from == source })
	c.reply.Result(c.Action, func() {
		as := wire.Collection{JSON: "Results", Item: "ListMessageMoveTasksResultEntry", Always: true}
		c.reply.Structures(as, min(len(found), limit), func(i int) { c.writeMove(found[i]) })
	})
	return nil
}

func (c *call) writeMove(m *move) {
	status := m.status()
	switch c.reply.Text("Status", status); status {
	case running:
		c.reply.Text("TaskHandle", m.handle)
	case failed:
		c.reply.Text("FailureReason", m.err.Error())
	}
	c.reply.Text("SourceArn", m.sourceARN)
	c.reply.TextIfAny("DestinationArn", m.destinationARN)
	if m.perSecond > 0 {
		c.reply.Integer("MaxNumberOfMessagesPerSecond", int64(m.perSecond))
	}
	c.reply.Integer("ApproximateNumberOfMessagesMoved", int64(m.moved.Load()))
	c.reply.Integer("ApproximateNumberOfMessagesToMove", int64(m.total))
	c.reply.Integer("StartedTimestamp", m.started.UnixMilli())
}
