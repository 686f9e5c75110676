// Node runs one node of the counter app.
package main

import (
	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/runtime/app"
)

func main() {
	app.Main(func() *counter.Handlers { return new(counter.Handlers) })
}
