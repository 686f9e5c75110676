package fabric_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport/fabric"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
)

func ExampleParse() {
	topic, err := fabric.Parse("tandemq://:a-token@127.0.0.1:8080/orders?format=json", tandemq.Driver())
	fmt.Println(topic, err)
	// Output: tandemq://127.0.0.1:8080/orders <nil>
}
