// Perf measures Tandem, and injects faults into real processes. Run it from
// the repository's root, on a machine that is doing nothing else.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/logging"
)

func main() {
	slog.SetDefault(logging.New(os.Stderr, slog.LevelInfo))
	root := &cobra.Command{Use: "perf", Short: "Measure Tandem, and inject faults", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(speedCommand(), interfacesCommand(), installCommand(), faultsCommand(), scaleCommand(), fabricsCommand(), captureCommand(), siteCommand())
	root.AddCommand(queuesCommand(), streamsCommand(), quotesCommand(), reshardCommand(), spoolCommand(), transferCommand())
	root.AddCommand(childCommands()...)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// oneThread does for a generator or a relay what the demo does for its own: an
// idle thread would be woken at every hand-over between goroutines.
func oneThread(*cobra.Command, []string) { runtime.GOMAXPROCS(1) }
