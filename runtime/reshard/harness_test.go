package reshard_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/reshard"
	"github.com/tandem-platform/tandem/transport/client"
)

var must = testkit.Must

var expectError = testkit.ExpectError

// world is a test's processes, and the log that they share with its clients.
type world struct {
	*testing.T
	ctx     context.Context
	program string
	group   *launch.Group
	log     launchtest.Log
	options client.Options
}

func newWorld(t *testing.T, program string) *world {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	w := &world{T: t, program: program}
	w.options.Logger = slog.New(slog.NewTextHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	w.group, w.ctx = launch.NewGroup(ctx, &w.log)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log:\n%.12000s", &w.log)
		}
	})
	return w
}

func (w *world) prepare(app string, count, spare int, flags ...string) launch.Shards {
	w.Helper()
	shards, err := w.group.NewShards(app, w.TempDir(), count, spare, append([]string{w.program, app, "--log-level=warn", "--log-format=text", "--timeout=10s"}, flags...)...)
	w.Cleanup(w.group.Close)
	must(w.T, err)
	return shards
}

func (w *world) start(app string, count, spare int, flags ...string) launch.Shards {
	w.Helper()
	shards := w.prepare(app, count, spare, flags...)
	must(w.T, shards.Start(w.ctx))
	return shards
}

func (w *world) reshard(to launch.Shards) {
	w.Helper()
	result, err := reshard.Run(w.ctx, to.Addresses(), reshard.Options{Client: w.options})
	must(w.T, err)
	w.Logf("%+v", result)
}

func (w *world) primary(pair launch.Pair) *launch.Node {
	w.Helper()
	primary, _, err := pair.Roles(w.ctx)
	must(w.T, err)
	return primary
}

func (w *world) status(pair launch.Pair) admin.Status {
	w.Helper()
	status, err := w.primary(pair).Admin.Status(w.ctx)
	must(w.T, err)
	return status
}
