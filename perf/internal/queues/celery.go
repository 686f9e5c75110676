package queues

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/tandem-platform/tandem/perf/internal/fabrics"
)

const python = "/usr/bin/python3"

//go:embed tasks.py
var tasks []byte

// celery is a process with a thread for each producer, and a worker with two of its own however many consumers are asked for.
type celery struct {
	sender string
	handle atomic.Pointer[func([]byte)]
}

func findCelery() error {
	if err := exec.CommandContext(context.Background(), python, "-c", "import celery, boto3, pycurl").Run(); err != nil {
		return fmt.Errorf("celery: %w; .ci/install.d/aws installs it", err)
	}
	return fabrics.FindRabbit()
}

func startCeleryOnSQS(ctx context.Context, s *site) (broker, error) {
	server, err := s.startTandemq(ctx, false)
	if err != nil {
		return nil, err
	}
	return startCelery(ctx, s, "sqs://none:none@"+server.sqs)
}

func startCeleryOnRabbit(ctx context.Context, s *site) (broker, error) {
	server, err := fabrics.StartRabbit(ctx, s.group, s.dir)
	if err != nil {
		return nil, err
	}
	return startCelery(ctx, s, "amqp://guest:guest@"+server.Address)
}

func startCelery(ctx context.Context, s *site, url string) (broker, error) {
	if err := os.WriteFile(filepath.Join(s.dir, "tasks.py"), tasks, 0o600); err != nil {
		return nil, err
	}
	c := &celery{sender: s.group.Address()}
	_, port, _ := net.SplitHostPort(c.sender)
	command := []string{"BROKER=" + url, "PYTHONPATH=" + s.dir, "C_FORCE_ROOT=1", "AWS_EC2_METADATA_DISABLED=true", "no_proxy=*", python, "-m"}
	if _, err := s.group.StartServer(ctx, "sender", c.sender, slices.Concat([]string{"env"}, command, []string{"tasks", port})...); err != nil {
		return nil, err
	}
	command = append(command, "celery", "--quiet", "--app=tasks", "worker", "--concurrency=2", "--prefetch-multiplier=64", "--without-gossip", "--without-mingle", "--without-heartbeat")
	_, err := s.group.Start("worker", func(line []byte) { (*c.handle.Load())(line) }, "env", command...)
	return c, err
}

func (c *celery) produce(ctx context.Context, _ string) (func([]byte) error, error) {
	sender, err := dial(ctx, c.sender)
	return func(body []byte) error {
		_, err := sender.ask("SENT", "%s\n", body)
		return err
	}, err
}

func (c *celery) consume(_ context.Context, _ string, handle func([]byte)) (func() error, error) {
	c.handle.Store(&handle)
	return func() error { return nil }, nil
}
