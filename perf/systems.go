package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/internal/load"
	"github.com/tandem-platform/tandem/perf/internal/demo"
	"github.com/tandem-platform/tandem/perf/internal/peer"
	"github.com/tandem-platform/tandem/perf/internal/peer/dragonboat"
	"github.com/tandem-platform/tandem/perf/internal/peer/flink"
	"github.com/tandem-platform/tandem/perf/internal/peer/jetstream"
	"github.com/tandem-platform/tandem/perf/internal/peer/redis"
	"github.com/tandem-platform/tandem/perf/internal/relay"
	"github.com/tandem-platform/tandem/perf/internal/report"
	"github.com/tandem-platform/tandem/perf/internal/trial"
)

// contender is a system, and its part of the report.
type contender struct {
	system trial.System
	record *report.System
}

// packed is how many fixes a packed variant may put in one call or message.
const packed = 1000

// contenders returns every system. Variants of one share a colour in the plots.
func contenders() (all []contender) {
	var pen load.Pen
	family := func(members ...contender) {
		for pen.Dash = range members {
			members[pen.Dash].record.Pen = pen
		}
		all, pen.Colour = append(all, members...), pen.Colour+1
	}
	one := func(name string, system trial.System, ackMeans, guarantee string) contender {
		return contender{system, &report.System{Name: name, AckMeans: ackMeans, Guarantee: guarantee}}
	}
	const (
		pairAck        = "the backup holds the update and its alerts, and one node has written them; fsync follows"
		pairGuarantee  = "exactly once; survives losing either machine, with automatic failover"
		redisAck       = "the replica has applied the update and its alerts (WAIT); fsync follows within a second"
		redisGuarantee = "atomic, and idempotent by the fix's time; survives losing either machine, given a failover manager, which is not run"
		natsAck        = "the fix and its alerts are stored by %s, without fsync, and the worker has sent its ack"
		natsGuarantee  = "at least once, with alerts deduplicated for two minutes; the worker's state is unreplicated, and needs a replay; "
		natsReplicated = natsGuarantee + "streams survive losing one server"
		raftAck        = "two of three replicas have fsynced the update, and the leader has applied it"
		raftGuarantee  = "state is idempotent by the fix's time, and an alert is lost if the leader dies before answering; survives losing one replica, or a power cut"
		flinkGuarantee = " given a source that can replay, which a socket cannot; no standby, and checkpoints are on the local disk"
	)
	family(
		one("tandem-pair", &demo.System{Flags: []string{"--direct"}}, pairAck, pairGuarantee),
		one("tandem-sync", &demo.System{Flags: []string{"--direct", "--sync"}}, "both nodes have fsynced the update and its alerts",
			"exactly once; survives losing either machine, with automatic failover, and a power cut on both"),
		one("tandem-alone", &demo.System{Flags: []string{"--direct", "--alone"}}, "the one node has fsynced the update and its alerts",
			"exactly once; survives a crash or a power cut, but not the loss of its disk"),
	)
	family(
		one("redis", peer.System{Peer: &redis.System{FixesPerCall: 1}}, redisAck, redisGuarantee),
		one("redis-packed", peer.System{Peer: &redis.System{FixesPerCall: packed}}, redisAck, redisGuarantee),
	)
	family(
		one("jetstream-3", peer.System{Peer: &jetstream.System{Replicas: 3, FixesPerMessage: 1}}, fmt.Sprintf(natsAck, "two of three servers"), natsReplicated),
		one("jetstream-3-packed", peer.System{Peer: &jetstream.System{Replicas: 3, FixesPerMessage: packed}}, fmt.Sprintf(natsAck, "two of three servers"), natsReplicated),
		one("jetstream-1", peer.System{Peer: &jetstream.System{Replicas: 1, FixesPerMessage: 1}}, fmt.Sprintf(natsAck, "the one server"), natsGuarantee+"streams do not survive losing the server"),
	)
	family(
		one("flink", peer.System{Peer: &flink.System{CheckpointInterval: time.Second}}, "the job has processed the update; nothing is stored yet",
			"state exactly once and alerts at least once,"+flinkGuarantee),
		one("flink-committed", peer.System{Peer: &flink.System{CheckpointInterval: 200 * time.Millisecond, HoldOutput: true}}, "a checkpoint that holds the update and its alerts is complete",
			"state exactly once and only checkpointed alerts,"+flinkGuarantee),
	)
	family(
		one("dragonboat", peer.System{Peer: &dragonboat.System{FixesPerEntry: 1}}, raftAck, raftGuarantee),
		one("dragonboat-packed", peer.System{Peer: &dragonboat.System{FixesPerEntry: packed}}, raftAck, raftGuarantee),
	)
	family(one("relay", &relay.System{}, "a backup has stored 40 bytes under a key in memory", "none, and it has no geometry or alerts: it is the floor"))
	family(
		one("tandem-tracks", &demo.System{Flags: []string{"--direct", "--tracks"}}, pairAck, pairGuarantee+"; a second pair also keeps every fix on disk"),
		one("tandem-zones", &demo.System{Flags: []string{"--direct", "--zones=100000"}}, pairAck, pairGuarantee+"; it also watches 100,000 zones"),
		one("tandem-senders", &demo.System{Flags: []string{"--direct", "--connections=1000", "--interleave"}}, pairAck, pairGuarantee+"; each fix comes from the next of 1,000 senders"),
		one("tandem-tls", &demo.System{Flags: []string{"--tls"}}, pairAck, pairGuarantee+"; every connection has TLS"),
		one("tandem-scraped", &demo.System{Flags: []string{"--direct", "--scrape=100ms"}}, pairAck, pairGuarantee+"; both nodes' metrics are read ten times a second"),
	)
	return all
}

func namesOf(systems []contender) (names []string) {
	for _, c := range systems {
		names = append(names, c.record.Name)
	}
	return names
}

// choose returns the systems of some names, in that order.
func choose(names []string) (chosen []contender, err error) {
	all := contenders()
	for i, name := range names {
		index := slices.Index(namesOf(all), name)
		if index < 0 {
			return nil, fmt.Errorf("there is no system %q; there are %s", name, strings.Join(namesOf(all), ", "))
		}
		if !slices.Contains(names[:i], name) {
			chosen = append(chosen, all[index])
		}
	}
	return chosen, nil
}
