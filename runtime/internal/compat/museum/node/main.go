// Node runs one node of the museum.
package main

import (
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/compat/museum"
)

func main() { app.Main(func() *museum.Handlers { return new(museum.Handlers) }) }
