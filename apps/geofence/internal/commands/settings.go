package commands

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

func settingsCommand(p program) *cobra.Command {
	var given api.Settings
	command := &cobra.Command{
		Use: "settings", Aliases: []string{"setting"}, Short: "Show or change the rules for the whole fleet", Args: cobra.NoArgs,
		Example: "  geofence settings\n  geofence settings --speed-limit 100 --silence 15m --keep-for 30d",
	}
	flags := command.Flags()
	optional(flags, &given.MaxAccuracy, metres, "max-accuracy", "ignore a fix whose accuracy is worse than `METRES`")
	optional(flags, &given.Margin, metres, "margin", "how many `METRES` past an edge a fix must be to count as past it")
	optional(flags, &given.MaxGap, api.ParseDuration, "max-gap", "fixes more than `TIME` apart cross no zone")
	speedLimitFlag(flags, &given.SpeedLimit, "none")
	optional(flags, &given.ConfirmSpeed, count, "confirm-speed", "it takes `N` fixes running to be speeding or to have slowed")
	silenceFlag(flags, &given.Silence, "none")
	optional(flags, &given.KeepAlerts, count, "keep-alerts", "keep at most `N` alerts")
	optional(flags, &given.KeepFor, api.ParseDuration, "keep-for", "keep an alert for this `TIME`, such as 90d")
	optional(flags, &given.KeepTracksMiB, count, "keep-tracks-mib", "keep at most this many `MiB` of tracks")
	optional(flags, &given.KeepTracksFor, api.ParseDuration, "keep-tracks-for", "keep a fix for this `TIME`, such as 30d")
	return p.connect(command, func(ctx context.Context, s session, _ []string) (err error) {
		var now *api.Settings
		if given == (api.Settings{}) {
			now, err = s.Settings(ctx)
		} else {
			now, err = s.ChangeSettings(ctx, &given)
		}
		if err != nil {
			return err
		}
		return show(s.output, now, [][]string{
			{"max-accuracy", amount(now.MaxAccuracy, "m")}, {"margin", amount(now.Margin, "m")}, {"max-gap", span(now.MaxGap)},
			{"speed-limit", amount(now.SpeedLimit, "km/h")}, {"confirm-speed", number(now.ConfirmSpeed)}, {"silence", span(now.Silence)},
			{"keep-alerts", number(now.KeepAlerts)}, {"keep-for", span(now.KeepFor)},
			{"keep-tracks-mib", number(now.KeepTracksMiB)}, {"keep-tracks-for", span(now.KeepTracksFor)},
		}...)
	})
}

func statusCommand(p program) *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Count the vehicles, routes, zones, alerts and ignored fixes", Args: cobra.NoArgs,
		Example: "  geofence status\n  geofence status --server :8081 --json",
	}
	return p.connect(command, func(ctx context.Context, s session, _ []string) error {
		status, err := s.Status(ctx)
		if err != nil {
			return err
		}
		return show(s.output, status, [][]string{
			{"Vehicles", number(&status.Vehicles)}, {"Routes", number(&status.Routes)}, {"Zones", number(&status.Zones)}, {"Alerts", number(&status.Alerts)},
			{"Ignored fixes", ignoredCell(status.Ignored)}, {"Bytes of tracks", number(status.TrackBytes)},
		}...)
	})
}
