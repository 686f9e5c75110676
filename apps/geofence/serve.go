package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/gateway"
	"github.com/tandem-platform/tandem/apps/geofence/internal/serve"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

type serveOptions struct {
	serve.Config
	console  consolePort
	gateway  gatewayPorts
	log      logging.Flags
	security secure.Flags
}

func serveCommand() *cobra.Command {
	var o serveOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the whole system on this host, keeping its data",
		Example: `  geofence serve --register
  geofence serve --data /var/lib/geofence --http :8080 --devices :5055`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			o.Log = command.ErrOrStderr()
			return untilStopped(command, o.run(command.Context()))
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Dir, "data", "geofence-data", "`DIR` for all that it keeps, made if it is missing")
	o.console.addTo(flags)
	o.gateway.addTo(flags)
	flags.BoolVar(&o.Sync, "sync", false, "ack only what has been fsynced, so that a power cut loses nothing")
	flags.StringToInt64Var(&o.Force, "force-lead", nil, "let a node lead though its twin's folder is lost, as `NODE=EPOCH`; its log gives the epoch")
	addCaptureFlags(command)
	o.security.AddServerFlags(flags)
	o.log.AddTo(flags)
	cli.Configure(command, environmentPrefix)
	return command
}

func (o *serveOptions) run(ctx context.Context) error {
	log := o.log.New(o.Log)
	servers, err := newServers(ctx, &o.security, log)
	if err != nil {
		return err
	}
	defer servers.close()
	var page dashboard.Config
	var fixes gateway.Config
	if err := errors.Join(o.console.open(ctx, &servers, &page), o.gateway.open(ctx, &servers, &fixes)); err != nil {
		return err
	}
	backend, ctx, err := serve.Start(ctx, o.Config)
	if err != nil {
		return err
	}
	page.System, page.Pairs = backend.Remote, backend.Pairs
	fixes = gateway.Config{Processor: backend.Addresses.Processor, Options: client.Options{Logger: log}}
	if o.gateway.register {
		fixes.Master = backend.Addresses.Master
	}
	fmt.Fprintf(o.Log, "%-17s %s\n", "Data", o.Dir)
	servers.announce(o.Log)
	err = servers.run(ctx)
	return cmp.Or(backend.Close(), err)
}
