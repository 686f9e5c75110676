// Node runs one node of the hazard app.
package main

import (
	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/runtime/app"
)

func main() {
	app.Main(func() *hazard.Handlers { return new(hazard.Handlers) })
}
