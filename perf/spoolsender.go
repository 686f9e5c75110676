package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/tandem-platform/tandem/perf/internal/bank"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/client"
)

// burstJob is what one sender of a spoolRun does.
type burstJob struct {
	App, Spool string
	Accounts   uint64
	Messages   uint64 // to send, before it waits for the app to ack all
	FillBytes  int64  // if set, it sends until a spool of this size is full, and waits only for the disk
}

// burst is the outcome of a burstJob.
type burst struct {
	Messages uint64
	Took     time.Duration // from before Dial

	peakBytes int64
	cpu       time.Duration
}

// runSpoolSender prints the outcome of a job, and stays so that its memory can be read.
func runSpoolSender(ctx context.Context, args []string) error {
	var job burstJob
	if err := json.Unmarshal([]byte(args[0]), &job); err != nil {
		return err
	}
	result, err := job.run(ctx, logging.New(os.Stderr, slog.LevelError))
	if err != nil {
		return err
	}
	if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func (j burstJob) run(ctx context.Context, log *slog.Logger) (burst, error) {
	start := time.Now()
	sender, err := bank.Orders.Dial(ctx, j.App, client.Options{Name: "perf", Spool: j.Spool, SpoolBytes: j.FillBytes, Logger: log})
	if err != nil {
		return burst{}, err
	}
	var sent uint64
	deposit := &bank.Deposit{Amount: 1}
	for err == nil && (sent < j.Messages || j.FillBytes > 0) {
		deposit.Account = bank.Numbered(sent % j.Accounts)
		err = sender.Send(ctx, deposit)
		if err == nil {
			sent++
		}
	}
	if j.FillBytes > 0 && errors.Is(err, client.ErrSpoolFull) {
		err = sender.Sync(ctx)
	} else if err == nil {
		err = sender.Close(ctx)
	}
	return burst{Messages: sent, Took: time.Since(start)}, err
}
