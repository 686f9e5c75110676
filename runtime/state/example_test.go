package state_test

import (
	"fmt"

	"github.com/tandem-platform/tandem/runtime/state"
)

func ExampleOptional() {
	var unknown state.Optional[int]
	fmt.Println(unknown.Or(10), state.Some(3).Or(10))
	// Output: 10 3
}
