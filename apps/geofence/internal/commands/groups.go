package commands

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
)

func groupCommand(p program) *cobra.Command {
	return kind[api.Group]{
		program: p, noun: "group", collection: (*api.Client).Groups, id: func(g *api.Group) *string { return &g.ID },
		flags: groupFlags, columns: []string{"Group", "Limit", "Silence"},
		row:    func(g *api.Group) []string { return []string{g.ID, amount(g.SpeedLimit, "km/h"), span(g.Silence)} },
		sample: "trucks",
		adding: "  geofence group add trucks --speed-limit 80\n  geofence vehicle change truck-1 truck-2 --group trucks",
		change: "  geofence group change trucks --silence 30m",
	}.command("Add, change, list and remove groups of vehicles")
}

func groupFlags(flags *pflag.FlagSet, g *api.Group) func(output, bool) error {
	speedLimitFlag(flags, &g.SpeedLimit, "the fleet's")
	silenceFlag(flags, &g.Silence, "the fleet's")
	return func(output, bool) error { return nil }
}

// groupsFlag declares a flag that may be repeated, or have commas.
func groupsFlag(flags *pflag.FlagSet, field **[]string, usage string) {
	flags.Func("group", usage, func(text string) error {
		if *field == nil {
			*field = &[]string{}
		}
		for name := range strings.SplitSeq(text, ",") {
			if name = strings.TrimSpace(name); name != "" {
				**field = append(**field, name)
			}
		}
		return nil
	})
}

func groupsCell(groups *[]string) string { return strings.Join(orZero(groups), ", ") }
