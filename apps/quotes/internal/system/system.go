// Package system runs the whole of quotes on one host, and keeps it running.
package system

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/runtime/admin"
)

// PortsPerShard are its two nodes' own, and then their admin ports.
const PortsPerShard = 4

// Config says what to run.
type Config struct {
	Dir       string
	Port      int // the first
	Shards    int
	NodeFlags []string
	Tandemq   string // the HTTP address of one to start, if any
}

// System is running.
type System struct {
	shards  launch.Shards
	tandemq *launch.Service // nil if the broker is another's
}

// Start starts every process at once. They are this program, with the commands "node" and "tandemq".
func Start(ctx context.Context, group *launch.Group, config Config) (_ *System, err error) {
	if err := checkPorts(ctx, config); err != nil {
		return nil, err
	}
	if err := checkShards(config); err != nil {
		return nil, err
	}
	s := new(System)
	for index := range config.Shards {
		var places [2]launch.Place
		for i := range places {
			port := config.Port + PortsPerShard*index + i
			places[i] = launch.Place{Address: loopback(port), Admin: loopback(port + 2), Command: []string{launch.Self(), "node"}}
		}
		s.shards = append(s.shards, group.NewPairAt(fmt.Sprint("shard-", index), config.Dir, places))
	}
	for index, pair := range s.shards {
		flags := slices.Concat(config.NodeFlags, []string{fmt.Sprint("--shard=", index), "--shards=" + s.shards.Addresses(), "--pair=market"})
		if err := errors.Join(pair[0].Keep(flags...), pair[1].Keep(flags...)); err != nil {
			return nil, err
		}
	}
	if config.Tandemq != "" {
		s.tandemq, err = group.Keep("tandemq", launch.Self(), "tandemq", "--data", filepath.Join(config.Dir, "tandemq"), "--log-level=warn", "--http", config.Tandemq)
	}
	return s, err
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// checkPorts comes first, or another system's processes could be taken for this one's.
func checkPorts(ctx context.Context, config Config) error {
	flags := map[string]string{config.Tandemq: "--http"}
	for i := range PortsPerShard * config.Shards {
		flags[loopback(config.Port+i)] = "--port"
	}
	delete(flags, "")
	for _, address := range slices.Sorted(maps.Keys(flags)) {
		if launch.InUse(ctx, address) {
			return fmt.Errorf("%s is in use; stop what is using it, or give another %s", address, flags[address])
		}
	}
	return nil
}

// checkShards refuses flags that differ from those with which the nodes in a folder were founded.
func checkShards(config Config) error {
	const version = "version 1\n"
	path, want := filepath.Join(config.Dir, "flags"), fmt.Sprintf("--port %d --shards %d", config.Port, config.Shards)
	text, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		if err := os.MkdirAll(config.Dir, 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(version+want+"\n"), 0o600)
	} else if err != nil {
		return err
	}
	if had, known := strings.CutPrefix(string(text), version); !known {
		return fmt.Errorf("%s is not in version 1, which is what this program reads", path)
	} else if had = strings.TrimSpace(had); had != want {
		return fmt.Errorf("%s was made with %s, and needs the same", config.Dir, had)
	}
	return nil
}

// Addresses returns what a client dials.
func (s *System) Addresses() string { return s.shards[0].Addresses() }

// Await waits until every pair is in sync, and its primary's status meets a condition.
func (s *System) Await(ctx context.Context, condition func(admin.Status) bool) error {
	for _, pair := range s.shards {
		primary, _, err := pair.Roles(ctx)
		if err == nil {
			err = primary.Await(ctx, condition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Stop ends the processes in good order.
func (s *System) Stop() (err error) {
	for _, pair := range s.shards {
		err = errors.Join(err, launch.StopServices(pair[:]...))
	}
	if s.tandemq != nil {
		err = errors.Join(err, s.tandemq.Stop())
	}
	return err
}
