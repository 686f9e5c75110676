package app_test

import (
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/runtime/app"
)

// This is the whole of an app's main function.
func Example() {
	app.Main(func() *counter.Handlers { return new(counter.Handlers) })
}

func ExampleSchema() {
	schema, err := app.Schema(new(counter.Handlers))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(schema.Name)
	// Output: counter
}
