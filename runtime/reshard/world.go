package reshard

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/internal/coordinator"
	"github.com/tandem-platform/tandem/runtime/internal/move"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
)

// answerTimeout is long enough for a failover.
const answerTimeout = 30 * time.Second

var errNoAnswer = errors.New("it has not answered in 30 s")

// world is the real network and clock. It implements coordinator.World.
type world struct{ options client.Options }

func (world) Now() time.Time { return time.Now() }
func (world) Random() uint64 { return rand.Uint64() }

func (world) Sleep(ctx context.Context, duration time.Duration) error {
	return pace.Sleep(ctx, duration)
}

func (w world) Connect(ctx context.Context, addresses []string) (coordinator.Link, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()
	manager, err := client.Manage(ctx, strings.Join(addresses, ","), client.Channel{Name: transport.DeadLetters}, w.options)
	if err != nil {
		return nil, err
	}
	return link{manager}, nil
}

// link implements coordinator.Link.
type link struct{ *client.Manager }

func (l link) Send(ctx context.Context, request []byte) func() ([]byte, error) {
	await := sync.OnceValues(func() ([]byte, error) { return l.ask(ctx, request) })
	go await() //nolint:errcheck // the coordinator's call returns the same result
	return await
}

func (l link) ask(ctx context.Context, request []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTimeout, errNoAnswer)
	defer cancel()
	reply, err := l.Reshard(ctx, request)
	// A node that can read a step puts any refusal in its answer.
	if errors.As(err, new(*client.Failure)) {
		return nil, fmt.Errorf("its primary cannot read version %d of a reshard's steps; upgrade every node to this command's release, or use the command of theirs (it said: %w)", move.Version, err)
	}
	return reply, err
}
