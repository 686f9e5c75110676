package cdc

import (
	"context"
	"sync/atomic"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Extension runs capture inside a node's process, on either node of a pair, if the node is started with
// --cdc-to:
//
//	app.Main(shop.New, cdc.NewExtension(sqlite.Driver()))
//
// A failure of capture never stops the node.
type Extension struct {
	flags Flags
	lag   atomic.Pointer[Lag]
}

// NewExtension returns an extension whose --cdc-to flag accepts the targets of the given drivers.
func NewExtension(drivers ...Driver) *Extension {
	e := &Extension{flags: Flags{Drivers: drivers}}
	e.lag.Store(new(Lag))
	return e
}

// Metrics returns gauges of the lag, for app.Join.
func (e *Extension) Metrics() *app.Metrics {
	metrics := new(app.Metrics)
	if e.flags.target != "" {
		metrics.Gauge("cdc_lag_records", "Stable records that the capture's sink lacks.", func(*app.Tx) float64 { return float64(e.lag.Load().Records) })
		metrics.Gauge("cdc_lag_seconds", "The age of the oldest record that the capture's sink lacks.", func(*app.Tx) float64 { return e.lag.Load().Age.Seconds() })
	}
	return metrics
}

// AddFlags implements app.Extension.
func (e *Extension) AddFlags(flags *pflag.FlagSet) { e.flags.AddTo(flags, "cdc-") }

// Check implements app.Extension.
func (e *Extension) Check(*model.Schema) error {
	if e.flags.target == "" {
		return nil
	}
	_, _, done, err := e.flags.Open()
	if err == nil {
		done()
	}
	return err
}

// Run implements app.Extension.
func (e *Extension) Run(ctx context.Context, self app.Self) error {
	if e.flags.target == "" {
		return nil
	}
	sink, options, done, err := e.flags.Open()
	if err != nil {
		return err
	}
	defer done()
	options.Log = self.Options.Logger
	options.OnLag = func(lag Lag) { e.lag.Store(&lag) }
	options.inNode = true
	_, err = Run(ctx, self.Dir, sink, options)
	return err
}
