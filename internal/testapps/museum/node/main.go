// Node runs one node of the museum.
package main

import (
	"github.com/tandem-platform/tandem/internal/testapps/museum"
	"github.com/tandem-platform/tandem/runtime/app"
)

func main() { app.Main(func() *museum.Handlers { return new(museum.Handlers) }) }
