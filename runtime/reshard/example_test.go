package reshard_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/runtime/reshard"
)

// The second pair has been started as a spare.
func Example() {
	result, err := reshard.Run(context.Background(), ":7401,:7402/:7403,:7404", reshard.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", result)
}
