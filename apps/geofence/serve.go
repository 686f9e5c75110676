package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/serve"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/secure"
)

type serveOptions struct {
	serve.Config
	console  consolePort
	gateway  gatewayPorts
	log      logging.Flags
	security secure.Flags
	part     servePart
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
	o.part.addTo(flags)
	cli.Configure(command, environmentPrefix)
	return command
}

// run only supervises. Whatever faces clients has a process of its own, so that no request can end the nodes.
func (o *serveOptions) run(ctx context.Context) error {
	log := o.log.New(o.Log)
	ports, err := newServers(ctx, &o.security, log)
	if err != nil {
		return err
	}
	if o.part.name != "" {
		return o.runPart(ctx, &ports, log)
	}
	parts, err := o.checkPorts(ctx, &ports)
	if err != nil {
		return err
	}
	backend, ctx, err := serve.Start(ctx, o.Config)
	if err != nil {
		return err
	}
	for _, part := range parts {
		args := slices.Concat(os.Args[1:], part.flags, partFlags(part.name, backend))
		if err := backend.KeepPart(ctx, part.name, args, part.addresses); err != nil {
			return cmp.Or(backend.Close(), err)
		}
	}
	fmt.Fprintf(o.Log, "%-17s %s\n", "Data", o.Dir)
	ports.announce(o.Log)
	<-ctx.Done()
	err = context.Cause(ctx)
	return cmp.Or(backend.Close(), err)
}
