package commands

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

func vehicleCommand(p program) *cobra.Command {
	k := kind[api.Vehicle]{
		program: p, noun: "vehicle", collection: (*api.Client).Vehicles, id: func(v *api.Vehicle) *string { return &v.ID },
		flags: vehicleFlags, row: vehicleRow,
		columns: []string{"Vehicle", "Route", "Limit", "Silence", "State", "Seen", "Position", "Speed", "Fixes", "Zones", "Groups"},
		details: vehicleDetails,
		sample:  "bus-7",
		adding:  "  geofence vehicle add bus-7 bus-8\n  geofence vehicle add van-1 --route harbour --speed-limit 80 --silence 10m",
		change:  "  geofence vehicle change bus-7 --speed-limit 60",
	}
	return k.command("Add, change, list and remove vehicles", k.importCommand(&cobra.Command{
		Short: "Add or change the vehicles in a CSV or .xlsx file",
		Long: "Add or change the vehicles in a CSV or .xlsx file, which has a column named vehicle or id, and may have route, speed limit and silence.\n" +
			"A blank cell means none. What has no column is left as it is.",
		Example: "  geofence vehicle import fleet.csv",
	}, nil))
}

func vehicleFlags(flags *pflag.FlagSet, v *api.Vehicle) func(output, bool) error {
	optional(flags, &v.Route, verbatim, "route", "the `ROUTE` that it must keep to")
	speedLimitFlag(flags, &v.SpeedLimit, "the fleet's")
	silenceFlag(flags, &v.Silence, "the fleet's")
	groupsFlag(flags, &v.Groups, "the `GROUPS` that it is in, separated by commas; \"\" for none")
	optional(flags, &v.TimeZone, verbatim, "time-zone", "the `ZONE` of its device's times, if they name none, such as Asia/Manila")
	optional(flags, &v.SpeedUnit, verbatim, "speed-unit", "the `UNIT` of its device's speeds, if they name none: kn, mps, kmh or mph")
	return func(output, bool) error { return nil }
}

func vehicleRow(v *api.Vehicle) []string {
	var seen, position string
	if v.Lat != nil && v.Lon != nil {
		seen, position = clock(v.SeenAt), place(*v.Lat, *v.Lon)
	}
	return []string{
		v.ID, orZero(v.Route), amount(v.SpeedLimit, "km/h"), span(v.Silence), stateOf(v), seen, position, amount(&v.Speed, "km/h"),
		strconv.FormatUint(v.Fixes, 10), strings.Join(v.Zones, ", "), groupsCell(v.Groups),
	}
}

func vehicleDetails(v *api.Vehicle) [][]string {
	rows := [][]string{{"Time zone", orZero(v.TimeZone)}, {"Speed unit", orZero(v.SpeedUnit)}, {"Late fixes", number(&v.Late)}}
	if ignored := ignoredCell(v.Ignored); ignored != "" {
		rows = append(rows, []string{"Ignored", ignored})
	}
	if advice := adviceFor[v.Ignoring]; advice != "" {
		rows = append(rows, []string{"Trouble", advice})
	}
	return rows
}

// adviceFor has what to do about a vehicle whose fixes are being ignored, by the reason.
var adviceFor = map[string]string{
	"future":      "its device's clock is ahead; if that sends local time, give the vehicle a --time-zone",
	"past":        "its device's clock is over 30 days behind",
	"stale":       "its device sends nothing newer than its last fix; has its clock stopped, or gone back?",
	"inaccurate":  "its fixes are less accurate than the settings' --max-accuracy",
	"no_position": "its device has no position",
	"unreadable":  "its device's requests are refused; the gateway's log says why",
}

func stateOf(v *api.Vehicle) string {
	var troubles []string
	for i, trouble := range []bool{v.OffRoute, v.Speeding, v.Silent} {
		if trouble {
			troubles = append(troubles, []string{"off route", "speeding", "silent"}[i])
		}
	}
	if v.Ignoring != "" {
		troubles = append(troubles, "ignored ("+v.Ignoring+")")
	}
	switch {
	case len(troubles) > 0:
		return strings.Join(troubles, ", ")
	case v.Fixes == 0:
		return "not seen"
	}
	return "ok"
}

func assignCommand(p program) *cobra.Command {
	command := &cobra.Command{Use: "assign VEHICLE...", Short: "Put vehicles on a route", Example: "  geofence assign bus-7 bus-8 --route harbour", Args: needs}
	route := command.Flags().String("route", "", "the `ROUTE` that they must keep to")
	return p.connect(command, func(ctx context.Context, s session, ids []string) error {
		if *route == "" {
			return errors.New("--route is missing; for example:\n" + command.Example)
		}
		return each(ids, func(id string) error {
			assignment, err := s.Assignments().Put(ctx, id, &api.Assignment{Route: *route})
			if err != nil {
				return err
			}
			return show(s.output, assignment, line("Assigned %s to the route %s.", id, *route))
		})
	})
}

func unassignCommand(p program) *cobra.Command {
	command := &cobra.Command{Use: "unassign VEHICLE...", Short: "Take vehicles off their routes", Example: "  geofence unassign bus-7 bus-8", Args: needs}
	return p.connect(command, func(ctx context.Context, s session, ids []string) error {
		return each(ids, func(id string) error {
			if err := s.Assignments().Remove(ctx, id); err != nil || s.json {
				return err
			}
			return s.table(line("%s has no route now.", id))
		})
	})
}

func assignmentsCommand(p program) *cobra.Command {
	k := kind[api.Assignment]{
		noun: "assignment", collection: (*api.Client).Assignments, id: func(a *api.Assignment) *string { return &a.Vehicle },
		columns: []string{"Vehicle", "Route"}, row: func(a *api.Assignment) []string { return []string{a.Vehicle, a.Route} },
	}
	return p.connect(&cobra.Command{
		Use: "assignments", Aliases: []string{"assignment"}, Short: "List the vehicles that have a route", Args: onlyList,
		Example: "  geofence assignments\n  geofence assignments --json",
	}, k.list)
}

// onlyList allows the word that the other lists need.
func onlyList(command *cobra.Command, args []string) error {
	if len(args) == 1 && args[0] == "list" {
		return nil
	}
	return cobra.NoArgs(command, args)
}
