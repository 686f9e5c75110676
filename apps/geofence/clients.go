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
)

// untilStopped takes a signal as the proper end of a command.
func untilStopped(command *cobra.Command, err error) error {
	if errors.Is(err, context.Cause(command.Context())) {
		return nil
	}
	return err
}

// clientCommand makes a command that is a client of the processor until it is stopped.
func clientCommand(use, short string, run func(command *cobra.Command, processor string, options client.Options) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	flags := command.Flags()
	flags.SortFlags = false
	processor := flags.String("processor", "", "the processor nodes' addresses, as `ADDR,ADDR`")
	var log logging.Flags
	log.AddTo(flags)
	cli.Require(command, "processor")
	command.RunE = func(command *cobra.Command, _ []string) error {
		options := client.Options{Logger: log.New(command.ErrOrStderr())}
		return untilStopped(command, run(command, *processor, options))
	}
	return command
}

func gatewayCommand() *cobra.Command {
	var ports gatewayPorts
	var master string
	command := clientCommand("gateway --processor ADDR,ADDR", "Run an event gateway, which takes fixes for the processor",
		func(command *cobra.Command, processor string, options client.Options) error {
			if ports.register == (master == "") {
				return errors.New("--register and --master go together")
			}
			cli.UseOneThread()
			var servers servers
			defer servers.close()
			config := gateway.Config{Processor: processor, Master: master, Options: options}
			if err := ports.open(command.Context(), &servers, &config); err != nil {
				return err
			}
			return servers.run(command.Context())
		})
	ports.addTo(command.Flags())
	command.Flags().StringVar(&master, "master", "", "the master nodes' addresses, as `ADDR,ADDR`, for --register")
	return command
}

func consoleCommand() *cobra.Command {
	var port consolePort
	var at remote.Addresses
	var endpoints []string
	command := clientCommand("console --master ADDR,ADDR --processor ADDR,ADDR --receiver ADDR,ADDR", "Run the web page and the REST API",
		func(command *cobra.Command, processor string, options client.Options) (err error) {
			var servers servers
			defer servers.close()
			var config dashboard.Config
			if config.Pairs, err = parsePairs(endpoints); err != nil {
				return err
			} else if err := port.open(command.Context(), &servers, &config); err != nil {
				return err
			}
			at.Processor = processor
			if config.System, err = remote.Connect(command.Context(), at, options); err != nil {
				return err
			}
			defer config.System.Close()
			return servers.run(command.Context())
		})
	flags := command.Flags()
	flags.StringVar(&at.Master, "master", "", "the master nodes' addresses, as `ADDR,ADDR`")
	flags.StringVar(&at.Receiver, "receiver", "", "the receiver nodes' addresses, as `ADDR,ADDR`")
	flags.StringArrayVar(&endpoints, "show", nil, "a pair whose roles the page shows, by its nodes' --admin addresses, as `NAME=ADDR,ADDR`; may be repeated")
	port.addTo(flags)
	cli.Require(command, "master", "receiver")
	return command
}

func parsePairs(endpoints []string) (pairs []dashboard.Pair, err error) {
	for _, text := range endpoints {
		name, addresses, found := strings.Cut(text, "=")
		if !found {
			return nil, fmt.Errorf("--show: %q is not NAME=ADDR,ADDR", text)
		}
		pair := dashboard.Pair{Name: name}
		for address := range strings.SplitSeq(addresses, ",") {
			pair.Nodes = append(pair.Nodes, admin.Node{Address: strings.TrimSpace(address)})
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

func printerCommand() *cobra.Command {
	return clientCommand("printer --processor ADDR,ADDR", "Print alerts as JSON, in place of a receiver",
		func(command *cobra.Command, processor string, options client.Options) error {
			cli.UseOneThread()
			return printer.Run(command.Context(), processor, options, command.OutOrStdout())
		})
}
