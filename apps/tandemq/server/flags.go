package server

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/diskguard"
)

const usage = `Runs one node of the queue server. Alone, with each protocol on its usual port:

  tandemq serve --data DIR

As a pair on one host, with only streams. Either node's port serves:

  tandemq serve --data data/a --http :8081 --listen :7401 --peer :7402
  tandemq serve --data data/b --http :8082 --listen :7402 --peer :7401

Each flag may also be in the environment, as TANDEM_LOG_LEVEL is for --log-level,
or in the --config file. Beyond loopback, a node needs the --tls flags.

Flags:
`

// unsuitable are a node's flags that have no use here. Retained segments stay with their pair.
var unsuitable = []string{"subscribe", "subscribers", "shard", "shards", "downstream", "other-site", "standby", "site-hold-mib"}

func (s *server) AddFlags(flags *pflag.FlagSet) {
	s.flags = flags
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.SortFlags = false
	s.addPortFlags(own)
	own.Uint32Var(&s.reserveMiB, "reserve-mib", 512, "refuse messages while a disk has less than this many `MiB` free, or a quarter of its size if that is less")
	flags.AddFlagSet(own)
	flags.Usage = func() {
		own.AddFlagSet(flags) // so its own come first
		fmt.Fprint(s.stderr, usage, own.FlagUsagesWrapped(100))
	}
	// Only a peer dials this port. And the journal's history would be a second copy of the messages.
	setDefault(flags.Lookup("listen"), anyPort)
	setDefault(flags.Lookup("history-age"), "0s")
	for _, name := range unsuitable {
		flags.Lookup(name).Hidden = true
	}
}

const anyPort = "127.0.0.1:0"

func setDefault(flag *pflag.Flag, value string) {
	if flag.DefValue = value; flag.Value.Set(value) != nil {
		panic(flag.Name + " cannot be " + value)
	}
}

func (s *server) newGuard(data string) *diskguard.Guard {
	spread, _ := s.flags.GetStringArray("retain-in") // every node has it
	return diskguard.NewGuard(uint64(s.reserveMiB)<<20, append(spread, data)...)
}

func (s *server) checkNodeFlags() error {
	for _, name := range unsuitable {
		if flag := s.flags.Lookup(name); flag.Value.String() != flag.DefValue {
			return fmt.Errorf("--%s is not for tandemq; to copy queues to another server, see \"tandemq replicate\"", name)
		}
	}
	if s.flags.Lookup("peer").Value.String() != "" && s.flags.Lookup("listen").Value.String() == anyPort {
		return errors.New("--peer needs --listen, the address that the peer dials")
	}
	return nil
}
