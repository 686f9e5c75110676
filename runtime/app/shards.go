package app

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/internal/engine"
	"github.com/tandem-platform/tandem/runtime/internal/node"
	"github.com/tandem-platform/tandem/runtime/internal/session"
	"github.com/tandem-platform/tandem/transport/shard"
)

const maxGroups = 64

var groupName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// routeOptions say where a node stands among shards, upstream apps and subscribers.
type routeOptions struct {
	shard                        int
	shards                       string
	subscribe, subscribers, call []string
	takeOver                     string
}

func (o *routeOptions) addRouteFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.subscribe, "subscribe", nil, "handle another app's channel, given as `CHANNEL=ADDR,ADDR`, or as CHANNEL:GROUP=ADDR,ADDR?FILTER; may be repeated")
	flags.StringArrayVar(&o.call, "call", nil, "send the requests on a channel to another app, given as `CHANNEL=ADDR,ADDR`; may be repeated")
	flags.StringArrayVar(&o.subscribers, "subscribers", nil, "keep a channel's messages until several groups have them, given as `CHANNEL=GROUP,GROUP`; -GROUP removes one")
	flags.IntVar(&o.shard, "shard", 0, "which of the app's shards this pair is, from 0; without --shards, a spare `NUMBER` for \"tandem reshard\"")
	flags.StringVar(&o.shards, "shards", "", "the nodes of every shard of a new or restored app, as `ADDR,ADDR/ADDR,ADDR`")
	flags.StringVar(&o.takeOver, "take-over", "", "a restored app that has held back as a copy replaces its original; its log gives the `CLUSTER`")
}

func (o *routeOptions) route(config *node.Config, schema *model.Schema) (err error) {
	if o.shard < 0 || o.shard >= shard.MaxShards {
		return fmt.Errorf("--shard must be from 0 to %d", shard.MaxShards-1)
	}
	config.Founding.TakeOver = o.takeOver
	config.Founding.Index = o.shard
	if o.shards != "" {
		if config.Founding.Layout, err = parseLayout(o.shards); err != nil {
			return fmt.Errorf("--shards: %w", err)
		}
	}
	for _, text := range o.subscribe {
		upstream, err := parseSubscription(text)
		if err != nil {
			return fmt.Errorf("--subscribe: %w", err)
		}
		config.Upstreams = append(config.Upstreams, upstream)
	}
	for _, text := range o.subscribers {
		changes, err := parseGroups(text, schema)
		if err != nil {
			return fmt.Errorf("--subscribers: %w", err)
		}
		config.Groups = append(config.Groups, changes...)
		if len(config.Groups) > maxGroups {
			return fmt.Errorf("--subscribers: there may be up to %d groups", maxGroups)
		}
	}
	return nil
}

// registerName keeps apart the registers of an app's shards, which share a name in certificates.
func (o *routeOptions) registerName(pair string) string {
	if o.shard == 0 {
		return pair
	}
	return fmt.Sprint(pair, ".", o.shard)
}

func parseLayout(text string) (layout shard.Layout, err error) {
	for address := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == '/' }) {
		if _, err := parseAddress(strings.TrimSpace(address)); err != nil {
			return nil, err
		}
	}
	return shard.ParseLayout(text)
}

func parseSubscription(text string) (u session.Upstream, err error) {
	channel, addresses, found := strings.Cut(text, "=")
	if !found {
		return u, fmt.Errorf("%q is not CHANNEL=ADDR,ADDR", text)
	}
	u.Channel, u.Group, _ = strings.Cut(channel, ":")
	addresses, u.Filter, _ = strings.Cut(addresses, "?")
	if len(u.Filter) > shard.MaxFilterBytes {
		return u, fmt.Errorf("a filter of %d bytes is over the limit of %d", len(u.Filter), shard.MaxFilterBytes)
	}
	layout, err := parseLayout(addresses)
	if err != nil {
		return u, err
	}
	u.Addresses = layout[0] // the first shard tells the node where the others are
	return u, checkGroup(cmp.Or(u.Group, "any"))
}

func parseGroups(text string, schema *model.Schema) (changes []engine.GroupChange, err error) {
	channel, groups, found := strings.Cut(text, "=")
	if !found {
		return nil, fmt.Errorf("%q is not CHANNEL=GROUP,GROUP", text)
	} else if schema.Channel(channel) == nil {
		return nil, fmt.Errorf("model %s has no channel %q", schema.Name, channel)
	}
	for group := range strings.SplitSeq(groups, ",") {
		group, remove := strings.CutPrefix(strings.TrimSpace(group), "-")
		changes = append(changes, engine.GroupChange{Channel: channel, Group: group, Remove: remove})
		err = cmp.Or(err, checkGroup(group))
	}
	return changes, err
}

func checkGroup(name string) error {
	if !groupName.MatchString(name) {
		return fmt.Errorf("%.80q cannot name a group: use up to 64 letters, digits, - and _", name)
	}
	return nil
}
