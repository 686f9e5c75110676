package compat

import (
	"os"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testapps/depot"
	"github.com/tandem-platform/tandem/internal/testapps/depot/later"
	"github.com/tandem-platform/tandem/internal/testapps/hazard"
	"github.com/tandem-platform/tandem/internal/testapps/museum"
	"github.com/tandem-platform/tandem/internal/testapps/tally"
	"github.com/tandem-platform/tandem/runtime/app"
)

func TestMain(m *testing.M) { launchtest.Main(m, runNode) }

// runNode runs the app that the first argument names, so that the tests need link no program for it.
func runNode() {
	os.Args = os.Args[1:]
	switch os.Args[0] {
	case "museum":
		app.Main(func() *museum.Handlers { return new(museum.Handlers) })
	case "keeper":
		app.Main(func() *tally.Keeper { return new(tally.Keeper) })
	case "wirer":
		app.Main(func() *tally.Wirer { return &tally.Wirer{Bank: bankUp} })
	case "wirer-without-bank":
		app.Main(func() *tally.Wirer { return &tally.Wirer{Bank: bankDown} })
	case "depot":
		app.Main(depot.New)
	case "later-depot":
		app.Main(later.New)
	case "hazard":
		app.Main(func() *hazard.Handlers { return new(hazard.Handlers) })
	default:
		panic("there is no app called " + os.Args[0])
	}
}
