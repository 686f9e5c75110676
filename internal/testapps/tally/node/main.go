// Node runs one of package tally's apps, named by its first argument.
package main

import (
	"os"

	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/app"
)

func main() {
	if os.Args = os.Args[1:]; os.Args[0] == "echo" {
		app.Main(func() *tally.Echo { return new(tally.Echo) })
		return
	}
	last := len(os.Args) - 1
	if os.Args[last] == tally.UnpartitionedFlag {
		os.Args = os.Args[:last]
		app.Main(func() tally.Unpartitioned { return tally.Unpartitioned{} })
		return
	}
	app.Main(func() *tally.Keeper { return new(tally.Keeper) })
}
