// Perf measures Tandem, and injects faults into real processes. Run it from
// the repository's root, on a machine that is doing nothing else.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	runtime.GOMAXPROCS(1) // as for the demo's generator: an idle thread would be woken at every hand-over
	root := &cobra.Command{Use: "perf", Short: "Measure Tandem, and inject faults", SilenceUsage: true, SilenceErrors: true}
	root.AddCommand(speedCommand())
	root.AddCommand(relayCommands()...)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
