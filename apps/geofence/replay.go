package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/geo"
	"github.com/tandem-platform/tandem/apps/geofence/internal/replay"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/internal/parts"
	"github.com/tandem-platform/tandem/internal/timetext"
)

func replayCommand() *cobra.Command {
	o := replay.Options{Settings: fleet.DefaultSettings()}
	var confirm int
	var timeZone string
	command := &cobra.Command{
		Use:   "replay --positions FILE [--routes FILE] [--zones FILE]",
		Short: "Send recorded positions through the whole system, and print the alerts as CSV",
		Example: "  geofence replay --routes routes.geojson --positions positions.csv --corridor 40\n" +
			"  geofence replay --zones depots.kml --positions van.gpx --dwell 10m --speed-limit 90",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if err := cmp.Or(checkReplay(&o), checkTopology(o.Topology), fleet.Within("--confirm", confirm, 1, math.MaxUint16)); err != nil {
				return err
			}
			o.Route.Confirm, o.Zone.Confirm, o.Settings.ConfirmSpeed = uint16(confirm), uint16(confirm), uint16(confirm)
			if timeZone != "" {
				if o.TimeZone, err = time.LoadLocation(timeZone); err != nil {
					return fmt.Errorf("--time-zone: %w", err)
				}
			}
			return replay.Run(command.Context(), o, command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Positions, "positions", "", "`FILE` of CSV, .xlsx, GPX, NMEA, KML, JSON or GTFS-realtime, gzipped or not; - is stdin")
	flags.StringVar(&o.Routes, "routes", "", "`FILE` of lines in GeoJSON, GPX, KML, KMZ, CSV or .xlsx, or a GTFS folder or zip")
	flags.StringVar(&o.Zones, "zones", "", "`FILE` of polygons or points, in the same formats")
	flags.Float64Var(&o.Route.Corridor, "corridor", 100, "how many `METRES` from its route a vehicle may be")
	flags.Float64Var(&o.Zone.Radius, "radius", 0, "make each point of --zones a circle of so many `METRES`")
	flags.DurationVar(&o.Zone.Dwell, "dwell", 0, "raise dwelt after a stay in a zone of this `DURATION`, such as 10m")
	flags.Func("speed-limit", "raise speeding above so many `KM/H`, or such as 30mph", func(text string) (err error) {
		o.Settings.SpeedLimit, err = api.ParseSpeed(text)
		return err
	})
	flags.IntVar(&confirm, "confirm", 1, "it takes `N` fixes running to leave, return, enter, exit, speed or slow")
	flags.Float32Var(&o.Settings.MaxAccuracy, "max-accuracy", o.Settings.MaxAccuracy, "skip a fix whose accuracy is worse than so many `METRES`")
	flags.Float32Var(&o.Settings.Margin, "margin", o.Settings.Margin, "how many `METRES` past an edge a fix must be to count as past it")
	flags.DurationVar(&o.Settings.MaxGap, "max-gap", o.Settings.MaxGap, "fixes farther apart than this `DURATION` cross no zone")
	flags.StringVar(&o.Vehicle, "vehicle", "", "the one vehicle to replay, or the `ID` for a file that names none")
	flags.Func("column", parts.Usage+"; zones.PART and routes.PART are for those files", o.Columns.Set)
	flags.StringVar((*string)(&o.DateOrder), "date-order", "", "dmy, mdy or ymd: the `ORDER` of dates such as 01/02/2024")
	flags.StringVar(&timeZone, "time-zone", "", "`ZONE` of times that name none, such as America/Chicago (default UTC)")
	flags.BoolVar(&o.KillPrimary, "kill-primary", false, "send SIGKILL to the processor's primary mid-stream")
	addTopologyFlags(flags, &o.Topology)
	flags.StringVar(&o.Data, "data", "", "keep the nodes' folders in `DIR`")
	cli.Require(command, "positions")
	return command
}

func checkReplay(o *replay.Options) error {
	if !slices.Contains([]timetext.DateOrder{"", timetext.DayFirst, timetext.MonthFirst, timetext.YearFirst}, o.DateOrder) {
		return errors.New("--date-order must be dmy, mdy or ymd")
	} else if o.Zones == "" && (o.Zone.Radius != 0 || o.Zone.Dwell != 0) {
		return errors.New("--radius and --dwell are about zones, and no --zones were given")
	}
	if _, err := fleet.ParseVehicleID(o.Vehicle); o.Vehicle != "" && cmp.Or(err, fleet.CheckID(o.Vehicle)) != nil {
		return fmt.Errorf("--vehicle: %w", cmp.Or(err, fleet.CheckID(o.Vehicle)))
	}
	return cmp.Or(
		fleet.Within("--corridor", o.Route.Corridor, geo.MinCorridor, geo.MaxCorridor),
		fleet.Within("--radius", cmp.Or(o.Zone.Radius, geo.MinRadius), geo.MinRadius, geo.MaxRadius),
		fleet.Within("--dwell", o.Zone.Dwell, 0, fleet.MaxDuration),
		fleet.Within("--speed-limit", o.Settings.SpeedLimit, 0, fleet.MaxSpeed),
		fleet.Within("--max-accuracy", o.Settings.MaxAccuracy, 1, fleet.MaxAccuracy),
		fleet.Within("--margin", o.Settings.Margin, 0, fleet.MaxMargin),
		fleet.Within("--max-gap", o.Settings.MaxGap, 0, fleet.MaxDuration),
	)
}
