package kafka

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tandem-platform/tandem/transport/fabric"
)

// denied names the right that an error says is missing. onTopic is the one that the request needs on
// the topic, and id is the name of its group and its transactional id.
func (b *broker) denied(err error, onTopic, id string) error {
	var right string
	switch {
	case errors.Is(err, fabric.ErrDenied):
		return err
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		right = onTopic + " on topic " + b.topic
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		right = "Read on group " + id
	case errors.Is(err, kerr.TransactionalIDAuthorizationFailed):
		right = "Write on transactional id " + id
	default:
		return err
	}
	return fmt.Errorf("%w: %s", fabric.ErrDenied, right)
}
