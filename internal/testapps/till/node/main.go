// Node runs one node of the till app.
package main

import (
	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/runtime/app"
)

func main() {
	app.Main(func() *till.Handlers { return new(till.Handlers) })
}
