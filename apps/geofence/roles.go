package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/brokers"
	"github.com/tandem-platform/tandem/apps/geofence/internal/fleet"
	"github.com/tandem-platform/tandem/apps/geofence/internal/master"
	"github.com/tandem-platform/tandem/apps/geofence/internal/processor"
	"github.com/tandem-platform/tandem/apps/geofence/internal/receiver"
	"github.com/tandem-platform/tandem/apps/geofence/internal/recorder"
	"github.com/tandem-platform/tandem/apps/geofence/internal/webhook"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/bridge"
)

func nodeCommands() []*cobra.Command {
	courier, capture, disk, link := webhook.New(), newCapture(), recorder.NewDisk(), new(recorderLink)
	return []*cobra.Command{
		nodeCommand("master", "", "Run a node of the vehicle master, which keeps the definitions", master.New),
		nodeCommand("processor", " --subscribe definitions=MASTER,MASTER", "Run a node of the event processor, which raises the alerts",
			func() app.Handlers { return app.Join(link.newProcessor(), capture.Metrics()) }, capture, link),
		nodeCommand("receiver", " --subscribe alerts=PROCESSOR,PROCESSOR", "Run a node of the alert receiver, which keeps the history and calls webhooks",
			func() *receiver.Receiver { return receiver.New(courier) }, app.Companion(courier.Run)),
		nodeCommand("recorder", " --subscribe tracks=PROCESSOR,PROCESSOR", "Run a node of the recorder, which keeps the vehicles' tracks",
			func() *recorder.Recorder { return recorder.New(disk) }, app.Companion(disk.Run)),
	}
}

// recorderLink is an app.Extension that tells from a processor's flags whether it has a recorder.
// Without one, nothing would read its tracks, and they would come to hold back its fixes.
type recorderLink struct{ flags *pflag.FlagSet }

func (l *recorderLink) AddFlags(flags *pflag.FlagSet) { l.flags = flags }

func (*recorderLink) Check(*model.Schema) error { return nil }

func (*recorderLink) Run(ctx context.Context, _ app.Self) error {
	<-ctx.Done()
	return nil
}

func (l *recorderLink) newProcessor() *processor.Processor {
	isReviews := func(subscription string) bool { return strings.HasPrefix(subscription, fleet.Reviews.Name().Name) }
	if l.flags != nil && slices.ContainsFunc(l.flags.Lookup("subscribe").Value.(pflag.SliceValue).GetSlice(), isReviews) {
		return processor.NewRecording()
	}
	return processor.New()
}

func nodeCommand[H app.Handlers](name, needs, short string, newHandlers func() H, extensions ...app.Extension) *cobra.Command {
	return cli.Delegate(name+" --data DIR"+needs+" [flags]", short, func(ctx context.Context, args []string, stderr io.Writer) error {
		// The roles share a model, so its name cannot serve for all at a witness.
		return app.Run(ctx, newHandlers, slices.Concat([]string{"--pair", name}, args), stderr, append(extensions, bridge.New(brokers.Drivers()...))...)
	})
}
