package amqp_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/amqp"
)

// An app gives the driver to bridge.New, and its operator gives it such URLs.
func Example() {
	topic, err := fabric.Parse("amqp://127.0.0.1:5672/orders?queue=billing", amqp.Driver())
	fmt.Println(topic, err)
	// Output: amqp://127.0.0.1:5672/orders <nil>
}
