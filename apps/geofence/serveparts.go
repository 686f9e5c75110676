package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/dashboard"
	"github.com/tandem-platform/tandem/apps/geofence/internal/gateway"
	"github.com/tandem-platform/tandem/apps/geofence/internal/remote"
	"github.com/tandem-platform/tandem/apps/geofence/internal/serve"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// The parts of serve that face clients. Each is serve again, with the same settings, and hidden flags that say what to run.
const (
	consolePart = "console"
	gatewayPart = "gateway"
)

// servePart is those hidden flags.
type servePart struct {
	name  string // empty in the supervisor
	at    remote.Addresses
	shown []string

	devices string // the gateway's URL, for the page
}

func (p *servePart) addTo(flags *pflag.FlagSet) {
	hidden := pflag.NewFlagSet("", pflag.ContinueOnError)
	hidden.StringVar(&p.name, "part", "", "")
	hidden.StringVar(&p.at.Master, "part-master", "", "")
	hidden.StringVar(&p.at.Processor, "part-processor", "", "")
	hidden.StringVar(&p.at.Receiver, "part-receiver", "", "")
	hidden.StringVar(&p.at.Recorder, "part-recorder", "", "")
	hidden.StringArrayVar(&p.shown, "part-show", nil, "")
	hidden.StringVar(&p.devices, "part-devices", "", "")
	hidden.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(hidden)
}

func partFlags(name string, backend *serve.Backend) []string {
	at := backend.Addresses
	flags := []string{
		"--part=" + name, "--part-master=" + at.Master, "--part-processor=" + at.Processor, "--part-receiver=" + at.Receiver, "--part-recorder=" + at.Recorder,
	}
	for _, pair := range backend.Pairs {
		var admins []string
		for _, node := range pair.Nodes {
			admins = append(admins, node.Address)
		}
		flags = append(flags, "--part-show="+pair.Name+"="+strings.Join(admins, ","))
	}
	return flags
}

// plannedPart is a part that has something to serve.
type plannedPart struct {
	name      string
	addresses []string
	flags     []string // that give it those addresses, so that a port chosen by the system stays the same
}

// checkPorts opens all the ports for a moment, so that a mistake is reported before anything has started.
func (o *serveOptions) checkPorts(ctx context.Context, ports *servers) (parts []plannedPart, err error) {
	defer ports.close()
	err = o.console.open(ctx, ports, new(dashboard.Config))
	consoles := len(ports.all)
	err = errors.Join(err, o.gateway.open(ctx, ports, new(gateway.Config)))
	if err != nil {
		return nil, err
	}
	if consoles > 0 {
		part := planPart(consolePart, ports.all[:consoles])
		for _, one := range ports.all[consoles:] {
			if one.flag == "devices" {
				part.flags = append(part.flags, "--part-devices="+one.scheme+one.listener.Addr().String())
			}
		}
		parts = append(parts, part)
	}
	if len(ports.all) > consoles {
		parts = append(parts, planPart(gatewayPart, ports.all[consoles:]))
	}
	return parts, nil
}

// planPart plans a part that runs some servers, at the addresses where they listen now.
func planPart(name string, all []server) plannedPart {
	part := plannedPart{name: name}
	for _, one := range all {
		if one.listener != nil {
			address := one.listener.Addr().String()
			part.addresses = append(part.addresses, address)
			part.flags = append(part.flags, "--"+one.flag+"="+address)
		}
	}
	return part
}

func (o *serveOptions) runPart(ctx context.Context, ports *servers, log *slog.Logger) (err error) {
	defer ports.close()
	options := client.Options{Logger: log}
	switch o.part.name {
	case consolePart:
		page := dashboard.Config{Devices: o.part.devices}
		page.Pairs, err = parsePairs(o.part.shown, secure.Credentials{})
		if err != nil {
			return err
		}
		page.System, err = remote.Connect(ctx, o.part.at, options)
		if err != nil {
			return err
		}
		defer page.System.Close()
		err = o.console.open(ctx, ports, &page)
	case gatewayPart:
		err = o.gateway.open(ctx, ports, &gateway.Config{Processor: o.part.at.Processor, Master: o.part.at.Master, Options: options})
	default:
		err = fmt.Errorf("--part: there is no part %q", o.part.name)
	}
	if err != nil {
		return err
	}
	return ports.run(ctx)
}
