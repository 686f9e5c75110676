// Node runs one of package tally's apps, named by its first argument.
package main

import (
	"os"

	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/tally"
)

func main() {
	if os.Args = os.Args[1:]; os.Args[0] == "echo" {
		app.Main(func() *tally.Echo { return new(tally.Echo) })
		return
	}
	app.Main(func() *tally.Keeper { return new(tally.Keeper) })
}
