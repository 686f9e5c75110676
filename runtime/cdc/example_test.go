package cdc_test

import (
	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/jsonl"
)

// The node can then keep a file of its changes.
func Example() {
	app.Main(func() *counter.Handlers { return new(counter.Handlers) }, cdc.NewExtension(jsonl.Driver()))
}
