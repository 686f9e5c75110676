package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
	_ "time/tzdata" // for --time-zone on systems that have no zone files

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/replay"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/table"
)

func replayCommand() *cobra.Command {
	var o replay.Options
	var confirm int
	var zone string
	command := &cobra.Command{
		Use:     "replay --positions FILE --routes FILE",
		Short:   "Send recorded positions through the whole system, and print the alerts as CSV",
		Example: "  geofence replay --routes routes.geojson --positions positions.csv --corridor 40",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if err := cmp.Or(fleet.Within("--corridor", o.Corridor, geo.MinCorridor, geo.MaxCorridor), fleet.Within("--confirm", confirm, 1, math.MaxUint16)); err != nil {
				return err
			}
			o.Confirm = uint16(confirm)
			if o.DateOrder != "" && o.DateOrder != table.DayFirst && o.DateOrder != table.MonthFirst {
				return errors.New("--date-order must be dmy or mdy")
			}
			if zone != "" {
				if o.Zone, err = time.LoadLocation(zone); err != nil {
					return fmt.Errorf("--time-zone: %w", err)
				}
			}
			return replay.Run(command.Context(), o, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Positions, "positions", "", "CSV `FILE` with columns for the vehicle, time, latitude, longitude and route")
	flags.StringVar(&o.Routes, "routes", "", "GeoJSON `FILE` of lines, each with a route_id, id or name")
	flags.Float64Var(&o.Corridor, "corridor", 100, "how many `METRES` from its route a vehicle may be")
	flags.IntVar(&confirm, "confirm", 1, "how many fixes running it takes to leave or to return")
	flags.StringVar(&o.Vehicle, "vehicle", "", "the one vehicle to replay, or the `ID` for a file that names none")
	flags.StringVar((*string)(&o.DateOrder), "date-order", "", "dmy or mdy, for dates such as 01/02/2024")
	flags.StringVar(&zone, "time-zone", "", "`ZONE` of times that name none, such as America/Chicago (default UTC)")
	flags.BoolVar(&o.KillPrimary, "kill-primary", false, "send SIGKILL to the processor's primary mid-stream")
	flags.StringVar(&o.Data, "data", "", "keep the nodes' folders in `DIR`")
	cli.Require(command, "positions")
	return command
}
