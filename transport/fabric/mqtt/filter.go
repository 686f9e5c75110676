package mqtt

import "strings"

// matches reports whether a subscription to a filter can deliver a topic.
func matches(filter, topic string) bool {
	filter = strings.TrimPrefix(filter, "$queue/")
	if grouped, isShared := strings.CutPrefix(filter, "$share/"); isShared {
		_, filter, _ = strings.Cut(grouped, "/")
	}
	// RabbitMQ delivers a dot as a slash.
	return matchesLevels(filter, topic) || matchesLevels(strings.ReplaceAll(filter, ".", "/"), topic)
}

func matchesLevels(filter, topic string) bool {
	if strings.HasPrefix(topic, "$") && !strings.HasPrefix(filter, "$") {
		return false
	}
	for {
		wanted, filterRest, filterGoesOn := strings.Cut(filter, "/")
		level, topicRest, topicGoesOn := strings.Cut(topic, "/")
		switch {
		case wanted == "#":
			return true
		case wanted != "+" && wanted != level:
			return false
		case !topicGoesOn:
			return !filterGoesOn || filterRest == "#"
		case !filterGoesOn:
			return false
		}
		filter, topic = filterRest, topicRest
	}
}
