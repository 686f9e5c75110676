package transport_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/transport"
)

func ExamplePosition() {
	stored, next := transport.Position{Epoch: 2, Seq: 17}, transport.Position{Epoch: 3, Seq: 18}
	fmt.Println(next, next.After(stored))
	// Output: 3:18 true
}
