package oracle

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/wire"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/transport/client"
)

// node is a real node, running alone in this process.
type node struct {
	t       *testing.T
	dir     string
	admin   admin.Node
	caller  *client.Caller
	message uint32
	run     atomic.Pointer[func(reflect.Value) error]
}

// startLine takes a node's log, and passes on the addresses that it has been given.
type startLine chan []string

var addresses = regexp.MustCompile(`listen=(\S+).* admin=(\S+)`)

func (s startLine) Write(line []byte) (int, error) {
	if found := addresses.FindStringSubmatch(string(line)); found != nil {
		s <- found[1:]
	}
	return len(line), nil
}

func startNode(t *testing.T, subject Subject, schema *model.Schema) *node {
	n, started := &node{t: t, dir: t.TempDir(), message: schema.Message("Run").ID}, make(startLine, 1)
	ctx, ended := context.WithCancelCause(t.Context())
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		newHandlers := func() app.Handlers {
			return subject.New(func(root reflect.Value) error { return (*n.run.Load())(root) })
		}
		ended(app.Run(ctx, newHandlers, []string{"--data", n.dir, "--listen", ":0", "--admin", ":0", "--log-format", "text"}, started))
	})
	select {
	case at := <-started:
		var err error
		n.admin = admin.Node{Address: at[1]}
		n.caller, err = client.Connect(ctx, at[0], client.Channel{Model: schema.Name, Name: "in"}, client.Options{})
		testkit.Must(n.t, err)
		t.Cleanup(n.caller.Close)
	case <-ctx.Done():
		t.Fatal(context.Cause(ctx))
	}
	return n
}

func (n *node) do(run func(root reflect.Value) error) error {
	n.run.Store(&run)
	empty, _ := wire.BeginFields(nil)
	_, err := n.caller.Call(n.t.Context(), "", n.message, empty)
	return err
}

// snapshot returns the line that verifying the folder should give for it.
func (n *node) snapshot() string {
	testkit.Must(n.t, n.admin.Snapshot(n.t.Context()))
	for {
		status, err := n.admin.Status(n.t.Context())
		testkit.Must(n.t, err)
		if !status.Snapshotting {
			return fmt.Sprintf("snapshot at record %d, hash %d\n", status.HashRecord, status.Hash)
		}
	}
}
