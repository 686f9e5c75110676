package amqp

import (
	"fmt"
	"strings"
)

// A JMS broker learns from a link's capability which kind of destination its address names.
const (
	queueCapability = "queue"
	topicCapability = "topic"
)

// capabilities returns those of a link's address. Given none, Artemis makes a missing address a topic, which accepts
// messages and discards them. Other brokers get none by default, since on Solace one overrides a prefix such as topic://.
func (b *broker) capabilities(c *connection) []string {
	isArtemis := strings.Contains(strings.ToLower(fmt.Sprint(c.conn.Properties()["product"])), "artemis")
	namesItsKind := strings.Contains(b.Topic, "::") || strings.Contains(b.Topic, "://")
	switch {
	case b.Params["capability"] != "":
		return []string{b.Params["capability"]}
	case isArtemis && !namesItsKind:
		return []string{queueCapability}
	}
	return nil
}
