package nats_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/nats"
)

// An app gives the driver to bridge.New, and its operator gives it such URLs.
func Example() {
	topic, err := fabric.Parse("nats://127.0.0.1:4222/orders?replicas=3", nats.Driver())
	fmt.Println(topic, err)
	// Output: nats://127.0.0.1:4222/orders <nil>
}
