package nsq_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/nsq"
)

// An app gives the driver to bridge.New, and its operator gives it such URLs.
func Example() {
	topic, err := fabric.Parse("nsq://127.0.0.1:4161/orders?lookupd=true", nsq.Driver())
	fmt.Println(topic, err)
	// Output: nsq://127.0.0.1:4161/orders <nil>
}
