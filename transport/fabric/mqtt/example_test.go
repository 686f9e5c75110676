package mqtt_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/mqtt"
)

// An app gives the driver to bridge.New, and its operator gives it such URLs.
func Example() {
	topic, err := fabric.Parse("mqtt://127.0.0.1:1883/shop/orders", mqtt.Driver())
	fmt.Println(topic, err)
	// Output: mqtt://127.0.0.1:1883/shop/orders <nil>
}
