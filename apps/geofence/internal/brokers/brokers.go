// Package brokers lists those through which the geofencing system can pass its messages.
package brokers

import (
	"github.com/tandem-platform/tandem/apps/geofence/internal/processor"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/amqp"
	"github.com/tandem-platform/tandem/transport/fabric/kafka"
	"github.com/tandem-platform/tandem/transport/fabric/mqtt"
	"github.com/tandem-platform/tandem/transport/fabric/nats"
)

// Drivers returns one for each.
func Drivers() []fabric.Driver {
	return []fabric.Driver{nats.Driver(), kafka.Driver(), mqtt.Driver(), amqp.Driver()}
}

// Channel returns one of the fleet's channels, on the topic at a URL.
func Channel(url string, channel client.Channel) (*fabric.Channel, error) {
	schema, err := app.Schema(processor.New())
	if err != nil {
		return nil, err
	}
	topic, err := fabric.Parse(url, Drivers()...)
	if err != nil {
		return nil, err
	}
	return topic.Carrying(schema, channel.Name)
}
