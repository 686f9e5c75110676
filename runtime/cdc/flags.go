package cdc

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/journal"
)

// Driver makes the sinks of one kind.
type Driver struct {
	// Schemes are what its targets start with, before a colon.
	Schemes []string
	// Example shows a target, for help and for errors.
	Example string
	// Open checks a target, and touches nothing until the sink is used. The prefix
	// is for the names of tables. A sink that is an io.Closer is closed after use.
	Open func(target, prefix string) (Sink, error)
}

// Flags are a program's settings for capture.
type Flags struct {
	Drivers []Driver

	flagPrefix     string
	target, prefix string
	window         time.Duration
	holdMiB        int64
}

// AddTo declares the flags, with names that start with prefix.
func (f *Flags) AddTo(flags *pflag.FlagSet, prefix string) {
	f.flagPrefix = prefix
	flags.StringVar(&f.target, prefix+"to", "", "capture the state's changes to this `SINK`: "+f.examples())
	flags.DurationVar(&f.window, prefix+"window", 0, "conflate captured changes, so that each row is written once in this time at most")
	flags.StringVar(&f.prefix, prefix+"prefix", "", "`TEXT` to go before the name of each captured table, such as shard1_")
	flags.Int64Var(&f.holdMiB, prefix+"hold-mib", journal.DefaultHoldBytes>>20, "the most history that the node keeps for a sink that is behind, in `MiB`")
}

func (f *Flags) examples() string {
	var examples []string
	for _, driver := range f.Drivers {
		examples = append(examples, driver.Example)
	}
	return strings.Join(examples, ", ")
}

// Open checks the flags, and returns what they ask for. The caller must call done after using the sink.
func (f *Flags) Open() (sink Sink, options Options, done func(), err error) {
	const maxHoldMiB = 1 << 30
	options = Options{Window: f.window, HoldBytes: cmp.Or(f.holdMiB<<20, -1)}
	scheme, _, _ := strings.Cut(f.target, ":")
	i := slices.IndexFunc(f.Drivers, func(d Driver) bool { return slices.Contains(d.Schemes, scheme) })
	switch {
	case f.holdMiB < 0 || f.holdMiB > maxHoldMiB:
		return nil, options, nil, fmt.Errorf("--%shold-mib must be from 0 to %d", f.flagPrefix, maxHoldMiB)
	case options.check() != nil:
		return nil, options, nil, fmt.Errorf("--%swindow: %w", f.flagPrefix, options.check())
	case i < 0: // the target is not shown, since it may have a password
		return nil, options, nil, fmt.Errorf("--%sto must be one of: %s", f.flagPrefix, f.examples())
	}
	if sink, err = f.Drivers[i].Open(f.target, f.prefix); err != nil {
		return nil, options, nil, fmt.Errorf("--%sto: %w", f.flagPrefix, err)
	}
	return sink, options, func() {
		if closer, closes := sink.(io.Closer); closes {
			_ = closer.Close() // all that it has committed is safe
		}
	}, nil
}
