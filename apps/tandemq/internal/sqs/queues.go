package sqs

import (
	"encoding/base64"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

const (
	usualRetention = 4 * 24 * time.Hour
	maxListed      = 1000
)

func (c *call) createQueue() error {
	if c.QueueName == "" {
		return missing("QueueName")
	}
	settings := queue.Settings{KeepAge: usualRetention}
	for _, a := range c.Attributes {
		settings.Ordered = settings.Ordered || a.Name == fifoAttribute && strings.EqualFold(a.Value, "true")
	}
	if err := checkName(c.QueueName, settings.Ordered); err != nil {
		return err
	} else if err := c.applyAttributes(c.QueueName, &settings); err != nil {
		return err
	} else if err := applyTags(&settings, c.Tags); err != nil {
		return err
	}
	q, made, err := c.Store.Create(c.QueueName, settings)
	if err != nil {
		return err
	}
	for i := 0; i < len(c.Attributes) && !made; i++ {
		if a := attributeNamed(c.Attributes[i].Name); a.get(&settings) != a.get(&q.Setup().Settings) {
			return wire.QueueNameExists.Errorf("A queue already exists with the same name and a different value for attribute %s", a.name)
		}
	}
	return c.replyWithURL()
}

func (c *call) getQueueURL() error {
	if c.QueueName == "" {
		return missing("QueueName")
	} else if _, err := c.Store.Get(c.QueueName); err != nil {
		return err
	}
	return c.replyWithURL()
}

func (c *call) replyWithURL() error {
	c.reply.Result(c.Action, func() { c.reply.Text("QueueUrl", c.urlOf(c.QueueName)) })
	return nil
}

func (c *call) purgeQueue(q *queue.Queue) error  { return c.done(q.Purge()) }
func (c *call) deleteQueue(q *queue.Queue) error { return c.done(q.Delete()) }

func (c *call) configure(edit func(name string, s *queue.Settings) error) error {
	q, err := c.queue()
	if err != nil {
		return err
	}
	return c.done(q.Configure(func(s *queue.Settings) error { return edit(q.Name(), s) }))
}

func (c *call) listQueues() error {
	return c.list(wire.Collection{JSON: "QueueUrls", QueryJSON: "queueUrls", Item: "QueueUrl"}, func(q *queue.Queue) bool {
		return strings.HasPrefix(q.Name(), c.QueueNamePrefix)
	})
}

func (c *call) listDeadLetterSources(target *queue.Queue) error {
	return c.list(wire.Collection{JSON: "queueUrls", Item: "QueueUrl", Always: true}, func(q *queue.Queue) bool {
		return q.Setup().DeadLetters == target.Name()
	})
}

// list replies with a page of queues. Its token is the last one's name.
func (c *call) list(as wire.Collection, wanted func(*queue.Queue) bool) error {
	limit := c.MaxResults.Or(maxListed)
	after, err := base64.RawURLEncoding.DecodeString(c.NextToken)
	if limit < 1 || limit > maxListed {
		return invalid(limit, "MaxResults", "MaxResults must be an integer between 1 and 1000.")
	} else if err != nil {
		return wire.InvalidParameterValue.Errorf("Invalid NextToken value.")
	}
	var urls []string
	var last, token string
	for _, q := range c.Store.All() {
		if q.Name() <= string(after) || !wanted(q) {
			continue
		} else if len(urls) == limit {
			token = base64.RawURLEncoding.EncodeToString([]byte(last))
			break
		}
		urls, last = append(urls, c.urlOf(q.Name())), q.Name()
	}
	c.reply.Result(c.Action, func() {
		if c.reply.Texts(as, urls); c.MaxResults.Present {
			c.reply.TextIfAny("NextToken", token)
		}
	})
	return nil
}
