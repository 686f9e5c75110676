package queue

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/app"
)

// node is a real one, alone, in the test's process.
type node struct {
	*Store
	t    *testing.T
	dir  string
	stop func()
}

func startNode(t *testing.T) *node {
	t.Parallel()
	n := &node{t: t, dir: t.TempDir()}
	n.start()
	t.Cleanup(func() { n.stop() })
	return n
}

func (n *node) start() {
	ctx, cancel := context.WithCancel(context.Background())
	opened, ended := make(chan *Store), make(chan error, 1)
	go func() {
		args := []string{"--data", n.dir, "--listen=:0", "--log-level=warn", "--timeout=10s"}
		ended <- app.Run(ctx, func() *Handlers { return new(Handlers) }, args, n.t.Output(), app.Companion(func(ctx context.Context, self app.Self) error {
			return self.WhileLeading(ctx, func(_ context.Context, epoch uint64) error {
				store, err := Open(self.Term(epoch), func() error { return nil })
				if err == nil {
					opened <- store
				}
				return err
			})
		}))
	}()
	n.stop = func() {
		cancel()
		must(n.t, <-ended)
	}
	select {
	case n.Store = <-opened:
	case err := <-ended:
		n.t.Fatal(err)
	}
}

func (n *node) restart() {
	n.stop()
	n.start()
}

func (n *node) use(name string, settings Settings) testQueue {
	n.t.Helper()
	q, err := n.Use(name, settings)
	must(n.t, err)
	return testQueue{q, n.t}
}

func (n *node) segmentFiles() []string {
	files, err := filepath.Glob(filepath.Join(n.dir, "retained", "*.seg"))
	must(n.t, err)
	return files
}

type testQueue struct {
	*Queue
	t *testing.T
}

func (q testQueue) send(messages ...Message) []Sent {
	q.t.Helper()
	sent, err := q.Send(messages...)
	must(q.t, err)
	return sent
}

func (q testQueue) append(from Producer, bodies ...string) (Appended, error) {
	var batch Batch
	for _, body := range bodies {
		must(q.t, batch.Add([]byte(body)))
	}
	return q.Append(&batch, from)
}

func (q testQueue) receive(want Want) []Delivery {
	q.t.Helper()
	got, err := q.Receive(q.t.Context(), want)
	must(q.t, err)
	return got
}

func (q testQueue) stats() Stats {
	q.t.Helper()
	s, err := q.Stats()
	must(q.t, err)
	return s
}

func (q testQueue) readAll(from uint64) (bodies []string) {
	q.t.Helper()
	for r := q.Read(from); ; {
		run, err := r.Next()
		if errors.Is(err, io.EOF) {
			return bodies
		}
		must(q.t, err)
		for _, body := range run.All() {
			bodies = append(bodies, string(body))
		}
	}
}

func text(body string) Message { return Message{Body: []byte(body)} }

func bodiesOf(got []Delivery) (bodies []string) {
	for _, d := range got {
		bodies = append(bodies, string(d.Body))
	}
	return bodies
}

var must = testkit.Must
