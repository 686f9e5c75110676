package fabrics

import (
	"context"
	"errors"
	"os"

	"github.com/tandem-platform/tandem/apps/tandemq/server"
	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/fabrics/echo"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/bridge"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// ChildCommand is the first argument with which this program is run again, as
// a node or as a broker. It must then call RunChild with the rest.
const ChildCommand = "fabrics-child"

// RunChild runs until ctx ends.
func RunChild(ctx context.Context, args []string) error {
	switch {
	case len(args) > 0 && args[0] == "node":
		var drivers []fabric.Driver
		for _, kind := range All() {
			drivers = append(drivers, kind.Driver)
		}
		return app.Run(ctx, echo.New, args[1:], os.Stderr, bridge.New(drivers...))
	case len(args) > 0 && args[0] == "tandemq":
		return server.Run(ctx, args[1:], os.Stderr)
	case len(args) == 3 && args[0] == "kfake":
		return serveKfake(ctx, args[1], args[2])
	}
	return errors.New("the arguments are node FLAGS, tandemq FLAGS, or kfake DIR ADDR")
}

func child(args ...string) []string { return append([]string{launch.Self(), ChildCommand}, args...) }

// channelOn returns one of echo's channels on a topic.
func (k Kind) channelOn(url, name string) (*fabric.Channel, error) {
	schema, err := app.Schema(echo.New())
	if err != nil {
		return nil, err
	}
	topic, err := fabric.Parse(url, k.Driver)
	if err != nil {
		return nil, err
	}
	return topic.Carrying(schema, name)
}
