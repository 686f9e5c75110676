package commands

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/geofence/internal/report"
	"github.com/tandem-platform/tandem/internal/pace"
)

const (
	alertsInTable = 50
	alertsInPage  = 1000
	pollInterval  = 500 * time.Millisecond
)

type alertsOptions struct {
	filter url.Values
	limit  *uint64
	follow bool
	format string
}

func alertsCommand(p program) *cobra.Command {
	o := alertsOptions{filter: url.Values{}}
	command := &cobra.Command{
		Use: "alerts", Aliases: []string{"alert"}, Short: "Search, export or follow the alerts", Args: onlyList,
		Example: `  geofence alerts --follow
  geofence alerts --vehicle bus-7 --event left_route,returned --since 2h
  geofence alerts --since 2024-01-01 --until 2024-02-01 --format csv > january.csv`,
	}
	flags := command.Flags()
	filterFlag(flags, o.filter, "vehicle", verbatim, "only those of the vehicle with this `ID`")
	filterFlag(flags, o.filter, "place", verbatim, "only those of the route or zone with this `ID`")
	filterFlag(flags, o.filter, "event", verbatim, "only these `EVENTS`: left_route, returned, entered, exited, crossed, dwelt, speeding, slowed, silent, resumed, ignored")
	filterFlag(flags, o.filter, "group", verbatim, "only those of vehicles in these `GROUPS`")
	filterFlag(flags, o.filter, "since", moment, "only from this `TIME`: a date, with or without a time, \"today\", or how long ago, such as 2h")
	filterFlag(flags, o.filter, "until", moment, "only before this `TIME`")
	optional(flags, &o.limit, count, "limit", "only the last `N` (50 in a table with no --since; otherwise all)")
	flags.BoolVarP(&o.follow, "follow", "f", false, "go on printing new ones, until Ctrl-C")
	flags.StringVar(&o.format, "format", "table", "`FORMAT`: table, csv, or json for an object on each line")
	return p.connect(command, func(ctx context.Context, s session, _ []string) error {
		if err := o.run(ctx, s); !o.follow || ctx.Err() == nil {
			return err
		}
		return nil
	})
}

func filterFlag(flags *pflag.FlagSet, query url.Values, name string, parse func(string) (string, error), usage string) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		query.Add(name, value)
		return err
	})
}

// moment settles a time here, in this machine's zone, so that it is the same for every page.
func moment(text string) (string, error) {
	t, err := api.ParseTime(text, time.Now())
	return t.Format(time.RFC3339Nano), err
}

func (o *alertsOptions) run(ctx context.Context, s session) error {
	printer, err := newAlertPrinter(s.output, o.format)
	if err != nil {
		return err
	}
	capped := o.limit == nil && printer.isTable() && !o.filter.Has("since")
	if capped {
		o.limit = new(uint64(alertsInTable))
	}
	after, more, err := o.printHistory(ctx, s, printer)
	switch {
	case err != nil:
		return err
	case o.follow:
		return o.poll(ctx, s, printer, after)
	case capped && more:
		s.remark("These are the last %d. For more, give --limit or --since.", alertsInTable)
	case printer.isTable() && printer.count == 0:
		s.remark("There are no such alerts.")
	}
	return nil
}

// printHistory returns the number to go on after, and whether the limit may have left some out.
func (o *alertsOptions) printHistory(ctx context.Context, s session, printer *alertPrinter) (after uint64, more bool, err error) {
	if o.limit == nil {
		after, err = o.printAfter(ctx, s, printer, 0)
		return after, false, err
	}
	var alerts []report.Alert
	for query := maps.Clone(o.filter); uint64(len(alerts)) <= *o.limit; {
		query.Set("limit", strconv.FormatUint(min(*o.limit, alertsInPage)+1, 10))
		page, err := s.Alerts(ctx, query)
		if err != nil {
			return 0, false, err
		} else if alerts = append(alerts, page.Alerts...); page.Next == "" {
			break
		}
		query.Set("cursor", page.Next)
	}
	if more = uint64(len(alerts)) > *o.limit; more {
		alerts = alerts[:*o.limit]
	}
	if len(alerts) > 0 {
		after = alerts[0].Number
	}
	slices.Reverse(alerts)
	return after, more, printer.some(alerts)
}

// printAfter returns how far it has come, even if it fails.
func (o *alertsOptions) printAfter(ctx context.Context, s session, printer *alertPrinter, after uint64) (uint64, error) {
	query := maps.Clone(o.filter)
	query.Set("limit", strconv.Itoa(alertsInPage))
	for {
		query.Set("after", strconv.FormatUint(after, 10))
		page, err := s.Alerts(ctx, query)
		if err != nil {
			return after, err
		} else if err := printer.some(page.Alerts); err != nil || page.Next == "" {
			return page.Through, err
		}
		after = page.Through
	}
}

// poll outlasts a server's restart, and misses and repeats nothing through it.
func (o *alertsOptions) poll(ctx context.Context, s session, printer *alertPrinter, after uint64) (err error) {
	for range pace.Ticks(ctx, pollInterval) {
		waiting := err != nil
		after, err = o.printAfter(ctx, s, printer, after)
		if errors.Is(err, errOutput) || ctx.Err() != nil || statusOf(err) != 0 && statusOf(err) < http.StatusInternalServerError {
			return err
		} else if err != nil && !waiting {
			s.remark("%v; trying again", err)
		}
	}
	return context.Cause(ctx)
}
