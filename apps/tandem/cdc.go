package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/jsonl"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
	"github.com/tandem-platform/tandem/runtime/logging"
)

type cdcOptions struct {
	from                    string
	once, fromSnapshot, lag bool
	capture                 cdc.Flags
	log                     logging.Flags
}

func cdcCommand() *cobra.Command {
	const short = "Keep a database, or a file of changes, up to date with a node's state"
	o := cdcOptions{capture: cdc.Flags{Drivers: []cdc.Driver{sqlite.Driver(), postgres.Driver(), jsonl.Driver()}}}
	command := &cobra.Command{
		Use: "cdc --from NODE_DIR --to SINK", Short: short, Args: cobra.NoArgs,
		Long: short + ".\n\nThe node may be running. Run one beside each node of a pair: each change lands once.",
		Example: `  tandem cdc --from data/a --to sqlite:warehouse.db --once
  tandem cdc --from data/a --to postgres://capture@db/warehouse --window 500ms`,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.from, "from", "", "the node's `DIR`, as given to its --data")
	o.capture.AddTo(flags, "")
	flags.BoolVar(&o.once, "once", false, "stop when the sink is up to date, and print its position; hold no history unless --hold-mib is given")
	flags.BoolVar(&o.fromSnapshot, "from-snapshot", false, "first replace all that the sink has, even if it is another cluster's")
	flags.BoolVar(&o.lag, "lag", false, "print the sink's lag each second, as a line of JSON")
	o.log.AddTo(flags)
	cli.Require(command, "from", "to")
	cli.Configure(command, "TANDEM_CDC")
	return command
}

func (o *cdcOptions) run(command *cobra.Command) error {
	sink, options, done, err := o.capture.Open()
	if err != nil {
		return err
	}
	defer done()
	out := json.NewEncoder(command.OutOrStdout())
	options.Once, options.FromSnapshot, options.Log = o.once, o.fromSnapshot, o.log.New(command.ErrOrStderr())
	if o.once && !command.Flags().Changed("hold-mib") {
		options.HoldBytes = -1
	}
	if o.lag {
		options.OnLag = func(lag cdc.Lag) {
			_ = out.Encode(struct { // capture outlives the reader of its lag
				Records uint64  `json:"lag_records"`
				Seconds float64 `json:"lag_seconds"`
			}{lag.Records, lag.Age.Round(time.Millisecond).Seconds()})
		}
	}
	reached, err := cdc.Run(command.Context(), o.from, sink, options)
	if errors.Is(err, cdc.ErrForeign) {
		return fmt.Errorf("%w\nkeep what you need of it, and then run with --from-snapshot to replace it", err)
	} else if err != nil || !o.once {
		return err
	}
	return out.Encode(struct {
		Record uint64    `json:"record"`
		Epoch  uint64    `json:"epoch"`
		Time   time.Time `json:"time"`
	}{reached.Record, reached.Epoch, reached.Time()})
}
