// Package quotes measures the app of that name, through its commands.
package quotes

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/transport/stream"
)

// Bench is the program, and where its log goes.
type Bench struct {
	Program string
	Log     io.Writer
}

// site is one trial's processes.
type site struct {
	Bench
	group *launch.Group
	dir   string
}

func (b Bench) inSite(ctx context.Context, work func(context.Context, *site) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	return launch.Run(ctx, b.Log, func(ctx context.Context, group *launch.Group, dir string) error {
		return work(ctx, &site{b, group, dir})
	})
}

func (s *site) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.Program, args...)
	command.Stderr = s.Log
	return command
}

func (s *site) startProcessor(ctx context.Context, broker string) (launch.Pair, error) {
	pair, err := s.group.NewPair("market", s.dir, s.Program, "node", "--broker", broker)
	if err == nil {
		err = pair.Start(ctx)
	}
	return pair, err
}

// FirstResult times "quotes run", from nothing to a message at a subscriber.
func (b Bench) FirstResult(ctx context.Context) (took time.Duration, err error) {
	err = b.inSite(ctx, func(ctx context.Context, s *site) error {
		file := filepath.Join(s.dir, "ABC.csv")
		address := s.group.Address()
		if err := os.WriteFile(file, []byte("date,close\n2024-01-02,1\n"), 0o600); err != nil {
			return err
		}
		client, err := stream.New(address, stream.Options{})
		if err != nil {
			return err
		}
		reader, start := client.Read("quotes.all", stream.Range{Follow: true}), time.Now()
		defer reader.Close()
		process, err := s.group.StartServer(ctx, "run", address, s.Program, "run", file, "--data", filepath.Join(s.dir, "data"), "--http", address)
		if err != nil {
			return err
		} else if _, err := reader.Next(ctx); err != nil {
			return fmt.Errorf("waiting for a result: %w", err)
		}
		took = time.Since(start)
		return process.Stop()
	})
	return took, err
}
