package commands

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/files"
)

func periodFlags(flags *pflag.FlagSet) url.Values {
	query := url.Values{}
	filterFlag(flags, query, "since", moment, "only from this `TIME`: a date, with or without a time, \"today\", or how long ago, such as 2h")
	filterFlag(flags, query, "until", moment, "only before this `TIME`")
	return query
}

func trackCommand(p program) *cobra.Command {
	command := &cobra.Command{
		Use: "track VEHICLE", Short: "Print where a vehicle has been", Args: needs,
		Example: "  geofence track van-1 --since 2h\n  geofence track van-1 --since yesterday --until today --format gpx > van-1.gpx",
	}
	query := periodFlags(command.Flags())
	format := command.Flags().String("format", "csv", "`FORMAT`: csv, gpx, geojson or json")
	return p.connect(command, func(ctx context.Context, s session, ids []string) error {
		suffix, known := map[string]string{"csv": ".csv", "gpx": ".gpx", "geojson": ".geojson", "json": ""}[strings.ToLower(*format)]
		if !known {
			return fmt.Errorf("--format: %q is not csv, gpx, geojson or json", *format)
		}
		if s.json && !command.Flags().Changed("format") {
			suffix = ""
		}
		return s.CopyTrack(ctx, ids[0], suffix, query, s.stdout)
	})
}

func reportCommand(p program) *cobra.Command {
	command := &cobra.Command{
		Use: "report VEHICLE", Short: "Sum up a vehicle's distance, stops, time in each zone and time off route", Args: needs,
		Example: "  geofence report van-1 --since today\n  geofence report van-1 --since 7d --stop 15m --json",
	}
	query := periodFlags(command.Flags())
	filterFlag(command.Flags(), query, "stop", verbatim, "the least `TIME` in one place that is a stop (5m)")
	return p.connect(command, func(ctx context.Context, s session, ids []string) error {
		report, err := s.Report(ctx, ids[0], query)
		switch {
		case err != nil:
			return err
		case s.json:
			return show(s.output, report)
		case report.Fixes == 0:
			s.remark("There are no fixes in that period.")
			return nil
		}
		return printReport(s.output, report)
	})
}

func printReport(o output, r *api.Report) error {
	tables := [][][]string{{
		{"From", clock(r.From)}, {"To", clock(r.To)}, {"Fixes", number(&r.Fixes)}, {"Distance", fmt.Sprintf("%.1f km", r.Distance/1000)},
		{"Stopped", fmt.Sprintf("%v, in %s", r.Stopped, files.Count(len(r.Stops), "stop"))}, {"Off route", r.OffRoute.String()},
	}}
	if len(r.Zones) > 0 {
		rows := [][]string{{"ZONE", "TIME", "VISITS"}}
		for _, z := range r.Zones {
			rows = append(rows, []string{z.Zone, z.Time.String(), number(&z.Visits)})
		}
		tables = append(tables, rows)
	}
	if len(r.Stops) > 0 {
		rows := [][]string{{"STOPPED AT", "FOR", "POSITION", "ZONES"}}
		for _, stop := range r.Stops {
			stayed := api.Duration(stop.To.Sub(stop.From).Round(time.Second))
			rows = append(rows, []string{clock(stop.From), stayed.String(), place(stop.Lat, stop.Lon), strings.Join(stop.Zones, ", ")})
		}
		tables = append(tables, rows)
	}
	for i, rows := range tables {
		if i > 0 {
			fmt.Fprintln(o.stdout)
		}
		err := o.table(rows...)
		if err != nil {
			return err
		}
	}
	return nil
}
