package main

import (
	"cmp"
	"errors"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/system"
)

// Each is two processes on this one host.
const maxShards = 32

func addTopologyFlags(flags *pflag.FlagSet, t *system.Topology) {
	flags.IntVar(&t.Shards, "shards", 1, "split the processor into `N` pairs, by vehicle")
	flags.IntVar(&t.Reshard, "reshard", 0, "grow to `N` shards mid-stream")
	flags.StringVar(&t.Fabric, "fabric", "tcp", "what carries fixes and alerts: tcp, nats for an embedded server, or a broker's `URL`")
}

func checkTopology(t system.Topology) error {
	if t.Reshard != 0 && t.Reshard <= t.Shards {
		return errors.New("--reshard must be more than --shards")
	}
	return cmp.Or(fleet.Within("--shards", t.Shards, 1, maxShards), fleet.Within("--reshard", t.Reshard, 0, maxShards))
}
