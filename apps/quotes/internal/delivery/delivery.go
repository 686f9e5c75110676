// Package delivery takes a shard's results to their topics, from its primary's process.
//
// A result stays in the replicated outbox until each of its topics has it.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/tandem-platform/tandem/apps/quotes/internal/market"
	"github.com/tandem-platform/tandem/apps/quotes/internal/topics"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
)

const (
	// UsualURL is that of the tandemq which "quotes run" starts.
	UsualURL = "tandemq://127.0.0.1:8080/quotes"

	minRetryDelay, maxRetryDelay = 20 * time.Millisecond, 2 * time.Second
)

// Kinds are the common topics that may be left out.
var Kinds = []string{topics.All, "label", "symbol"}

// Extension is the flags, and the work.
type Extension struct {
	url    string
	kinds  []string
	broker *topics.Broker
}

// AddFlags declares --broker and --topics.
func (e *Extension) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&e.url, "broker", UsualURL, "the `URL` to deliver to, on tandemq:// or nsq://, ending in the prefix of its topics")
	flags.StringSliceVar(&e.kinds, "topics", Kinds, "the `KINDS` of topic that each quote goes to, besides its groups' and subscribers'")
}

// Check refuses a URL or a kind that is wrong.
func (e *Extension) Check(*model.Schema) (err error) {
	if e.broker, err = topics.Parse(e.url); err != nil {
		return fmt.Errorf("--broker: %w", err)
	} else if slices.ContainsFunc(e.kinds, func(kind string) bool { return !slices.Contains(Kinds, kind) }) {
		return errors.New("--topics must be some of all, label and symbol")
	}
	return nil
}

// Run delivers whenever its node leads.
func (e *Extension) Run(ctx context.Context, self app.Self) error {
	return self.WhileLeading(ctx, func(ctx context.Context, _ uint64) error {
		backoff := pace.Backoff{First: minRetryDelay, Longest: maxRetryDelay, ResetAfter: maxRetryDelay}
		for {
			err := e.deliver(ctx, self)
			if backoff.Wait(ctx) != nil {
				return nil //nolint:nilerr // being stopped is no failure
			}
			self.Options.Logger.Warn("cannot deliver, and will keep trying", "to", e.broker, "error", err)
		}
	})
}

// deliver starts from the oldest result that is not acked, and goes on until something fails.
func (e *Extension) deliver(ctx context.Context, self app.Self) error {
	options := self.Options
	options.Name, options.OneShard = "delivery", true
	results, err := market.Results.Subscribe(ctx, self.Address, options)
	if err != nil {
		return err
	}
	defer results.Close()
	out, err := e.open(ctx, self)
	if err != nil {
		return err
	}
	defer out.close()
	inbox := newInbox(e.kinds)
	halves, ctx := errgroup.WithContext(ctx)
	halves.Go(func() error { return inbox.fill(ctx, results) })
	halves.Go(func() (err error) {
		for r := newRound(e.kinds); ; r.reset() {
			if r, err = inbox.exchange(ctx, r); err != nil {
				return err
			} else if err := out.publish(ctx, r); err != nil {
				return err
			}
			results.AckThrough(r.through)
		}
	})
	return halves.Wait()
}
