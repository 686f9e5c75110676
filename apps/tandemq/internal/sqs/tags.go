package sqs

import (
	"strings"
	"unicode/utf8"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

const (
	tagPrefix = "tag:" // of its label's name

	maxTags      = 50
	maxKeyRunes  = 128
	maxTextRunes = 256
)

func tagsIn(s *queue.Settings) (tags []wire.Pair) {
	for _, label := range s.Labels {
		if key, isTag := strings.CutPrefix(label.Name, tagPrefix); isTag {
			tags = append(tags, wire.Pair{Name: key, Value: label.Value})
		}
	}
	return tags
}

func applyTags(s *queue.Settings, tags []wire.Pair) error {
	for _, tag := range tags {
		if tag.Name == "" || utf8.RuneCountInString(tag.Name) > maxKeyRunes || utf8.RuneCountInString(tag.Value) > maxTextRunes || !wire.IsText([]byte(tag.Name+" "+tag.Value)) {
			return wire.InvalidParameterValue.Errorf("A tag's key has 1 to %d characters, and its value up to %d.", maxKeyRunes, maxTextRunes)
		}
		queue.SetLabel(s, tagPrefix+tag.Name, tag.Value)
	}
	if len(tagsIn(s)) > maxTags {
		return wire.InvalidParameterValue.Errorf("Too many tags added for queue: it may have %d.", maxTags)
	}
	return nil
}

func (c *call) tag() error {
	if len(c.Tags) == 0 {
		return missing("Tags")
	}
	return c.configure(func(_ string, s *queue.Settings) error { return applyTags(s, c.Tags) })
}

func (c *call) untag() error {
	if len(c.TagKeys) == 0 {
		return missing("TagKeys")
	}
	return c.configure(func(_ string, s *queue.Settings) error {
		for _, key := range c.TagKeys {
			queue.RemoveLabel(s, tagPrefix+key)
		}
		return nil
	})
}

func (c *call) listTags(q *queue.Queue) error {
	c.reply.Result(c.Action, func() {
		c.reply.Pairs(wire.Collection{JSON: "Tags", Item: "Tag", Key: "Key"}, tagsIn(&q.Setup().Settings))
	})
	return nil
}
