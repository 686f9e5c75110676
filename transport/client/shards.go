package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tandem-platform/tandem/internal/frame"
	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/shard"
)

// A reshard takes one. Shards that go on sending a client to and fro disagree.
const maxRedirections = 8

var (
	errRerouted = errors.New("the model has new keys")
	errHolding  = errors.New("other shards are being kept waiting")
	errFinished = errors.New("there is nothing more for this shard")
)

// shards keeps a client connected to the primary of each of an app's shards.
// An app that is not sharded has one.
type shards struct {
	options Options
	hello   frame.Hello
	dialers []dialer
	awaited uint64 // the generation that will make the layout stale, or zero if that is not known
	// personalise, if it is set, completes the hello for one shard.
	personalise func(index int, hello *frame.Hello)
}

// party is what a kind of client does over its links.
type party interface {
	// arrange is given a link to each shard, at first and after each reshard.
	arrange(links []*link) error
	// use runs on a goroutine for each shard, until the link fails or ctx ends.
	use(ctx context.Context, index int, l *link) error
}

func newShards(mode frame.Mode, addresses string, channel Channel, options Options) (*shards, error) {
	layout, err := shard.ParseLayout(addresses)
	if err != nil {
		return nil, err
	} else if options.OneShard && len(layout) > 1 {
		return nil, fmt.Errorf("this is done on one shard at a time, and %q names %d", addresses, len(layout))
	}
	if options.Spool != "" {
		return nil, errors.New("only Dial takes Options.Spool")
	}
	s := &shards{options: options}
	if s.hello, err = newHello(mode, channel, options); err != nil {
		return nil, err
	}
	return s, s.adopt(layout, false)
}

// adopt keeps the user's own addresses for a shard if they have worked, since
// the layout's may not from here. A shard is still to be the cluster that it was.
func (s *shards) adopt(layout shard.Layout, told bool) (err error) {
	dialers := make([]dialer, len(layout))
	copy(dialers, s.dialers)
	for i, old := range dialers {
		if old.told || old.cluster == "" {
			if dialers[i], err = newDialer(layout[i], s.options); err != nil {
				return err
			}
			dialers[i].told = told
			dialers[i].cluster = old.cluster
			dialers[i].term = old.term
		}
	}
	s.dialers, s.awaited = dialers, 0
	return nil
}

// follow returns nil if err says where the shards now are. Otherwise it returns err.
func (s *shards) follow(err error) error {
	moved := frame.MovedTo(err)
	if moved == "" {
		return err
	} else if count, relayed := strings.CutPrefix(moved, frame.Relayed); relayed && len(count) <= shard.MaxShards && count != "" {
		return s.adopt(slices.Repeat(shard.Layout{s.dialers[0].addresses}, len(count)), true)
	}
	layout, err := shard.ParseLayout(moved)
	if err != nil {
		return err
	}
	return s.adopt(layout, true)
}

func (s *shards) connect(ctx context.Context, index int) (*link, error) {
	hello := s.hello
	if !s.options.OneShard {
		hello.To = shard.Place{Index: index, Count: len(s.dialers), Generation: s.awaited}
	}
	if s.personalise != nil {
		s.personalise(index, &hello)
	}
	return s.dialers[index].connect(ctx, hello)
}

// open connects to every shard, wherever they have moved.
func (s *shards) open(ctx context.Context, p party) (links []*link, err error) {
	for redirections := 0; err == nil && len(links) < len(s.dialers); {
		var l *link
		if l, err = s.connectNext(ctx, len(links)); err == nil {
			links = append(links, l)
		} else if errors.Is(err, errHolding) && ctx.Err() == nil {
			s.options.logger().Warn("letting go of the other shards until this one can be read", "channel", s.hello.Channel, "shard", len(links), "error", err)
			closeAll(links)
			links, err = nil, pace.Sleep(ctx, pace.Jitter(4*maxRedialDelay))
		} else if redirections++; redirections <= maxRedirections {
			closeAll(links)
			links, err = nil, s.follow(err)
		}
	}
	if err == nil {
		s.hello.Again, s.awaited = true, links[0].welcome.Place.Generation+1
		err = p.arrange(links)
	}
	if err != nil {
		closeAll(links)
		return nil, err
	}
	return links, nil
}

// connectNext does not wait for long if it holds a group's place on other shards.
// The subscriber that has this one may be waiting for those.
func (s *shards) connectNext(ctx context.Context, index int) (*link, error) {
	if index > 0 && s.hello.Mode == frame.Subscribe {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, attemptTimeout, errHolding)
		defer cancel()
	}
	return s.connect(ctx, index)
}

func closeAll(links []*link) {
	for _, l := range links {
		l.Close()
	}
}

// run follows failovers and reshards until ctx ends, or a shard refuses for good.
func (s *shards) run(ctx context.Context, p party, links []*link) (err error) {
	for err == nil {
		if err = s.serve(ctx, p, links); errors.Is(err, errRerouted) || s.follow(err) == nil {
			links, err = s.open(ctx, p)
		}
	}
	return err
}

func (s *shards) serve(ctx context.Context, p party, links []*link) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var serving sync.WaitGroup
	for index, l := range links {
		serving.Go(func() {
			if err := s.serveOne(ctx, p, index, l); !errors.Is(err, errFinished) {
				cancel(err)
			}
		})
	}
	serving.Wait()
	cancel(ErrClosed)
	return context.Cause(ctx)
}

func (s *shards) serveOne(ctx context.Context, p party, index int, l *link) error {
	for routing := l.welcome.Routing; ; {
		err := p.use(ctx, index, l)
		l.Close()
		if frame.IsFinal(err) || errors.Is(err, errFinished) || ctx.Err() != nil {
			return err
		} else if l, err = s.connect(ctx, index); err != nil {
			return err
		} else if l.welcome.Routing != routing {
			l.Close()
			return errRerouted
		}
	}
}

// router chooses among the links of a client.
type router struct {
	routing shard.Routing
	owners  *shard.Owners
	links   int
}

// next returns the router for a client's new links.
func (r *router) next(links []*link) (router, error) {
	routing, err := shard.DecodeRouting(links[0].welcome.Routing)
	routing.Learn(r.routing)
	return router{routing, shard.OwnersAmong(len(links)), len(links)}, err
}

// route returns the range of links that a message is for.
func (r *router) route(messageType uint32, payload []byte) (from, to int) {
	if r.links == 1 {
		return 0, 1
	}
	switch p := r.routing.Partition(messageType, payload); p {
	case shard.Broadcast:
		return 0, r.links
	case shard.Keyless:
		return 0, 1
	default:
		return int(r.owners[p]), int(r.owners[p]) + 1
	}
}
