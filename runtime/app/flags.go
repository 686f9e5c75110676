package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/glue"
	"github.com/tandem-platform/tandem/runtime/internal/env"
	"github.com/tandem-platform/tandem/runtime/internal/host"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	defaultListen = "127.0.0.1:7400"
	minTimeout    = 100 * time.Millisecond
	maxTimeout    = time.Minute
	maxHistoryMiB = 1 << 30
)

const usage = `Runs one node of the app. Alone:

  --data DIR

As a pair on one host:

  --data data/a --listen :7401 --peer :7402
  --data data/b --listen :7402 --peer :7401

Each flag may also be in the environment, as TANDEM_LOG_LEVEL is for --log-level,
or in the --config file. Beyond loopback, a node needs the --tls flags.

Flags:
`

type options struct {
	witnessOptions
	routeOptions
	siteOptions
	data, listen, peer, admin, http, pair string

	downstreams    []string
	retainIn       []string
	sync           bool
	force          uint64
	bootstrap      bool
	timeout        time.Duration
	handlerTimeout time.Duration
	historyAge     time.Duration
	historyMiB     int64
	log            logging.Flags
	security       secure.Flags
}

func (o *options) flags(stderr io.Writer, extensions ...Extension) *pflag.FlagSet {
	flags := pflag.NewFlagSet("node", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	flags.Usage = func() { fmt.Fprint(stderr, usage, flags.FlagUsagesWrapped(100)) }
	flags.StringVar(&o.data, "data", "", "this node's own folder `DIR`, made if it is missing")
	flags.StringVar(&o.listen, "listen", defaultListen, "`ADDR` for clients and the peer; :PORT means loopback")
	flags.StringVar(&o.peer, "peer", "", "the other node's --listen `ADDR`; or both nodes', as ADDR,ADDR, of which this node knows its own by its host's name")
	o.addWitnessFlags(flags)
	flags.StringVar(&o.admin, "admin", "", "`ADDR` for status, metrics, orders, commands and dead letters over HTTP")
	flags.StringVar(&o.pair, "pair", "", "the pair's `NAME` at the witness, and in certificates (default: the model's)")
	o.addRouteFlags(flags)
	flags.BoolVar(&o.sync, "sync", false, "ack only what both nodes have fsynced")
	flags.DurationVar(&o.timeout, "timeout", 500*time.Millisecond, "silence after which the peer is given up")
	flags.DurationVar(&o.handlerTimeout, "handler-timeout", host.DefaultHandlerTimeout, "how long one handler may run; then the node exits, and at its next start sets the message aside; 0 for no limit")
	flags.Uint64Var(&o.force, "force-lead", 0, "lead without the peer, which must be stopped; a waiting node logs the `EPOCH` to give, and what may be lost")
	flags.BoolVar(&o.bootstrap, "bootstrap", false, "if the folder is empty and the pair is new, found it without waiting to hear that the peer is empty too")
	flags.DurationVar(&o.historyAge, "history-age", env.DefaultHistory.Age, "how far back \"tandem journal\" can look; 0 keeps no history")
	flags.Int64Var(&o.historyMiB, "history-mib", env.DefaultHistory.Bytes>>20, "the most disk that history may take, in `MiB`")
	flags.StringArrayVar(&o.retainIn, "retain-in", nil, "a `DIR` for retained segments, in place of one under --data; repeat it to spread them over several")
	o.addSiteFlags(flags)
	o.security.AddServerFlags(flags)
	flags.StringSliceVar(&o.downstreams, "downstream", nil, "with TLS, let the nodes of another `PAIR` subscribe; may be repeated")
	o.log.AddTo(flags)
	for _, extension := range extensions {
		extension.AddFlags(flags)
	}
	if flags.Lookup("http") == nil {
		flags.StringVar(&o.http, "http", "", "`ADDR` for sending messages and reading channels as JSON over HTTP")
	}
	return flags
}

func (o *options) check(args []string) error {
	switch {
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q; see --help", args[0])
	case o.data == "":
		return errors.New("--data DIR is required; see --help")
	case o.timeout < minTimeout || o.timeout > maxTimeout:
		return fmt.Errorf("--timeout must be from %v to %v", minTimeout, maxTimeout)
	case o.handlerTimeout != 0 && o.handlerTimeout < time.Second:
		return errors.New("--handler-timeout must be at least 1s, or 0 for no limit")
	case o.historyAge < 0:
		return errors.New("--history-age cannot be negative")
	case o.historyMiB < 0 || o.historyMiB > maxHistoryMiB:
		return fmt.Errorf("--history-mib must be from 0 to %d", maxHistoryMiB)
	}
	return cmp.Or(o.checkSecurity(), o.resolvePair(), o.resolveSite())
}

func parseAddress(address string) (string, error) {
	_, port, err := net.SplitHostPort(address)
	if number, _ := strconv.ParseUint(port, 10, 32); err != nil || number == 0 || number > 65535 {
		return "", fmt.Errorf("%q is not HOST:PORT", address)
	}
	return transport.WithHost(address), nil
}

// history gives -1 for none, since a node takes 0 for its default.
func (o *options) history() journal.Retention {
	return journal.Retention{Age: cmp.Or(o.historyAge, -1), Bytes: cmp.Or(o.historyMiB<<20, -1)}
}

func (o *options) config(ctx context.Context, bind func() glue.Binding, schema *model.Schema, stderr io.Writer) (config host.Config, err error) {
	config = host.Config{FS: vfs.OS{}, HandlerTimeout: o.handlerTimeout, OwnsProcess: stderr == os.Stderr, Stopping: ctx, Config: node.Config{
		Bind: bind, Dir: o.data, Peer: o.peer, Sync: o.sync, Force: o.force, Bootstrap: o.bootstrap, Downstreams: o.downstreams, RetainIn: o.retainIn,
		Limits: env.Limits{Timeout: o.timeout, History: o.history()}, Log: o.log.New(stderr),
	}}
	config.OtherSite, config.Standby, config.Limits.SiteHoldBytes = o.otherSite, o.standby, o.siteHoldMiB<<20
	if err := o.route(&config.Config, schema); err != nil {
		return config, err
	}
	name := cmp.Or(o.pair, schema.Name)
	if config.Security, err = o.loadSecurity(ctx, name, config.Log); err != nil || o.peer == "" {
		return config, err
	}
	config.Witness, err = o.openWitness(o.registerName(name), config.Security)
	return config, err
}
