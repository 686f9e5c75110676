package tandemq_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
)

// An app gives the driver to bridge.New, and its operator gives it such URLs.
func Example() {
	topic, err := fabric.Parse("tandemq://127.0.0.1:8081,127.0.0.1:8082/orders", tandemq.Driver())
	fmt.Println(topic, err)
	// Output: tandemq://127.0.0.1:8081,127.0.0.1:8082/orders <nil>
}
