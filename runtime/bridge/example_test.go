package bridge_test

import (
	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/bridge"
	"github.com/tandem-platform/tandem/transport/fabric/tandemq"
)

// The node then has the flags --consume and --publish, for tandemq:// URLs.
func Example() {
	app.Main(func() *counter.Handlers { return new(counter.Handlers) }, bridge.New(tandemq.Driver()))
}
