package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/gateway"
	"github.com/tandem-platform/tandem/apps/geofence/internal/printer"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// untilStopped takes a signal as the proper end of a command.
func untilStopped(command *cobra.Command, err error) error {
	if errors.Is(err, context.Cause(command.Context())) {
		return nil
	}
	return err
}

// clientRole is a program that is a client of the processor, and perhaps of the other pairs.
type clientRole struct {
	*cobra.Command
	at       remote.Addresses
	security secure.Flags
	log      logging.Flags
}

func newClientRole(use, short, example string, run func(ctx context.Context, r *clientRole, options client.Options) error) *clientRole {
	r := &clientRole{Command: &cobra.Command{Use: use, Short: short, Example: example, Args: cobra.NoArgs}}
	r.Flags().SortFlags = false
	r.Flags().StringVar(&r.at.Processor, "processor", "", "the processor nodes' addresses, as `ADDR,ADDR`")
	r.security.AddClientFlags(r.Flags())
	r.log.AddTo(r.Flags())
	cli.Configure(r.Command, environmentPrefix)
	cli.Require(r.Command, "processor")
	r.RunE = func(command *cobra.Command, _ []string) error {
		options, err := client.NewOptions(&r.security)
		if err != nil {
			return err
		}
		options.Logger = r.log.New(command.ErrOrStderr())
		return untilStopped(command, run(command.Context(), r, options))
	}
	return r
}

func gatewayCommand() *cobra.Command {
	var ports gatewayPorts
	var spool spoolFlags
	r := newClientRole("gateway --processor ADDR,ADDR", "Run an event gateway, which takes fixes for the processor",
		"  geofence gateway --processor :7403,:7404 --devices :5055\n  geofence gateway --processor :7403,:7404 --spool /var/spool/geofence",
		func(ctx context.Context, r *clientRole, options client.Options) error {
			if ports.register && r.at.Master == "" || r.at.Master != "" && !ports.register && ports.feed.url == "" {
				return errors.New("--register and --master go together")
			} else if !ports.takesDevices() && ports.senders == "" {
				return errors.New("give --devices, --mqtt, --gtfs-realtime or --listen")
			}
			err := spool.check(ports)
			if err != nil {
				return err
			}
			if ports.devices == "" {
				cli.UseOneThread() // HTTP takes more than one core
			}
			servers, err := newServers(ctx, &r.security, options.Logger)
			if err != nil {
				return err
			}
			defer servers.close()
			config := gateway.Config{Processor: r.at.Processor, Master: r.at.Master, Options: options}
			err = ports.open(ctx, &servers, &config)
			if err != nil {
				return err
			}
			if spool.dir == "" {
				return servers.run(ctx)
			}
			return gateway.WithSpool(ctx, &config, spool.dir, spool.mib<<20, servers.run)
		})
	ports.addTo(r.Flags())
	spool.addTo(r.Flags())
	r.Flags().StringVar(&r.at.Master, "master", "", "the master nodes' addresses, as `ADDR,ADDR`, for --register, and to add a feed's buses")
	r.security.AddServerFlags(r.Flags())
	return r.Command
}

func consoleCommand() *cobra.Command {
	var port consolePort
	var shown []string
	r := newClientRole("console --master ADDR,ADDR --processor ADDR,ADDR --receiver ADDR,ADDR", "Run the web page and the REST API",
		"  geofence console --master :7401,:7402 --processor :7403,:7404 --receiver :7405,:7406 --show processor=:7413,:7414",
		func(ctx context.Context, r *clientRole, options client.Options) error {
			servers, err := newServers(ctx, &r.security, options.Logger)
			if err != nil {
				return err
			}
			defer servers.close()
			var config dashboard.Config
			if config.Pairs, err = parsePairs(shown, options.Credentials); err != nil {
				return err
			} else if err := port.open(ctx, &servers, &config); err != nil {
				return err
			} else if config.System, err = remote.Connect(ctx, r.at, options); err != nil {
				return err
			}
			defer config.System.Close()
			return servers.run(ctx)
		})
	flags := r.Flags()
	flags.StringVar(&r.at.Master, "master", "", "the master nodes' addresses, as `ADDR,ADDR`")
	flags.StringVar(&r.at.Receiver, "receiver", "", "the receiver nodes' addresses, as `ADDR,ADDR`")
	flags.StringVar(&r.at.Recorder, "recorder", "", "the recorder nodes' addresses, as `ADDR,ADDR`, for tracks")
	flags.StringArrayVar(&shown, "show", nil, "a pair whose roles the page shows, by its nodes' --admin addresses, as `NAME=ADDR,ADDR`; may be repeated")
	port.addTo(flags)
	r.security.AddServerFlags(flags)
	cli.Require(r.Command, "master", "receiver")
	return r.Command
}

func parsePairs(endpoints []string, credentials secure.Credentials) (pairs []dashboard.Pair, err error) {
	for _, text := range endpoints {
		name, addresses, found := strings.Cut(text, "=")
		if !found {
			return nil, fmt.Errorf("--show: %q is not NAME=ADDR,ADDR", text)
		}
		pair := dashboard.Pair{Name: name}
		for address := range strings.SplitSeq(addresses, ",") {
			pair.Nodes = append(pair.Nodes, admin.Node{Address: strings.TrimSpace(address), Credentials: credentials})
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

func printerCommand() *cobra.Command {
	var packed bool
	var topic string
	r := newClientRole("printer --processor ADDR,ADDR", "Print alerts as JSON, in place of a receiver", "  geofence printer --processor :7403,:7404",
		func(ctx context.Context, r *clientRole, options client.Options) error {
			cli.UseOneThread()
			return printer.Run(ctx, printer.Source{Processor: r.at.Processor, Topic: topic, Options: options}, packed, r.OutOrStdout())
		})
	r.Flags().StringVar(&topic, "from", "", "read them from the `URL` to which the processor publishes")
	r.Flags().BoolVar(&packed, "packed", false, "print each alert's MessagePack in base64, which is quicker to write and read than JSON")
	return r.Command
}
