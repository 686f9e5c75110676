package kafka_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/kafka"
)

// An app gives the driver to bridge.New, and its operator gives it such URLs.
func Example() {
	topic, err := fabric.Parse("kafka://127.0.0.1:9092/orders?partitions=4", kafka.Driver())
	fmt.Println(topic, err)
	// Output: kafka://127.0.0.1:9092/orders <nil>
}
