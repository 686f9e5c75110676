// Package bridge connects an app's channels to topics on message brokers, such as NATS and Kafka. Give
// the app a bridge with the drivers that it needs:
//
//	app.Main(newHandlers, bridge.New(nats.Driver(), kafka.Driver()))
//
// The node then has the flags --consume CHANNEL=URL, which feeds a channel from a topic, and --publish
// CHANNEL=URL, which publishes a channel to a topic. The bridge runs in the primary's process as an
// ordinary client of its own node, so handlers are the same with or without a broker. See
// docs/fabrics.md.
package bridge

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport/fabric"
)

type bridge struct {
	drivers          []fabric.Driver
	consume, publish []string
	imports, exports []*fabric.Channel
}

// New returns an extension that gives a node the flags --consume and --publish. Their URLs may name the
// brokers of the given drivers.
func New(drivers ...fabric.Driver) app.Extension { return &bridge{drivers: drivers} }

func (b *bridge) AddFlags(flags *pflag.FlagSet) {
	var schemes []string
	for _, driver := range b.drivers {
		schemes = append(schemes, driver.Scheme)
	}
	url := strings.Join(schemes, "|") + "://HOST:PORT/TOPIC"
	flags.StringArrayVar(&b.consume, "consume", nil, "handle a broker's topic, given as `CHANNEL=URL`, where the URL is "+url+"; may be repeated")
	flags.StringArrayVar(&b.publish, "publish", nil, "send a channel to a broker's topic, given as `CHANNEL=URL`; may be repeated")
}

func (b *bridge) Check(schema *model.Schema) (err error) {
	if b.imports, err = b.parse(schema, b.consume, (*fabric.Channel).Source, "is consumed twice from topics of one name"); err != nil {
		return fmt.Errorf("--consume: %w", err)
	}
	if b.exports, err = b.parse(schema, b.publish, (*fabric.Channel).Group, "is published twice; give each URL its own group=NAME"); err != nil {
		return fmt.Errorf("--publish: %w", err)
	}
	return nil
}

// parse refuses two values for one channel that have the same key.
func (b *bridge) parse(schema *model.Schema, values []string, key func(*fabric.Channel) string, clash string) (channels []*fabric.Channel, err error) {
	seen := map[[2]string]bool{}
	for i, value := range values {
		name, url, found := strings.Cut(value, "=")
		if !found || strings.ContainsAny(name, ":/@") {
			return nil, fmt.Errorf("value %d is not CHANNEL=URL", i+1) // it may hold a password
		}
		topic, err := fabric.Parse(url, b.drivers...)
		if err != nil {
			return nil, fmt.Errorf("channel %.100s: %w", name, err)
		}
		channel, err := topic.Carrying(schema, name)
		if err != nil {
			return nil, err
		} else if seen[[2]string{name, key(channel)}] {
			return nil, fmt.Errorf("channel %s %s", name, clash)
		}
		seen[[2]string{name, key(channel)}], channels = true, append(channels, channel)
	}
	return channels, nil
}

func (b *bridge) Run(ctx context.Context, self app.Self) error {
	return self.WhileLeading(ctx, func(ctx context.Context, _ uint64) error {
		var running sync.WaitGroup
		for _, channel := range b.imports {
			running.Go(func() { channel.Import(ctx, self.Address, self.Options) })
		}
		for _, channel := range b.exports {
			running.Go(func() { channel.Export(ctx, self.Address, self.Options) })
		}
		running.Wait()
		return nil
	})
}
