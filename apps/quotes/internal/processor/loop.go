package processor

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
)

// Loop is an extension that has the app subscribe to its own moves, so that each reaches its group's shard exactly once.
type Loop struct{ flags *pflag.FlagSet }

// AddFlags declares none.
func (l *Loop) AddFlags(flags *pflag.FlagSet) { l.flags = flags }

// Check adds the subscription. Any shard's addresses lead to the rest.
func (l *Loop) Check(*model.Schema) error {
	value := func(name string) string { return l.flags.Lookup(name).Value.String() }
	return l.flags.Set("subscribe", "moves="+cmp.Or(value("shards"), strings.TrimSuffix(value("listen")+","+value("peer"), ",")))
}

// Run has nothing to do.
func (*Loop) Run(ctx context.Context, _ app.Self) error {
	<-ctx.Done()
	return nil
}
