package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/internal/launch"
	"github.com/tandem-platform/tandem/perf/internal/interfaces"
)

func interfacesCommand() *cobra.Command {
	command := &cobra.Command{Use: "interfaces", Short: "Time each way into an app, beside a bare baseline"}
	var o interfaces.Options
	flags := command.Flags()
	flags.StringSliceVar(&o.Apps, "apps", interfaces.Apps, "the shapes of work")
	flags.StringSliceVar(&o.Interfaces, "interfaces", interfaces.Names(), "the ways in")
	flags.IntSliceVar(&o.Sizes, "keys", []int{1000, 200_000}, "how many vehicles, prices or counters")
	flags.DurationVar(&o.Duration, "duration", 2*time.Second, "of each load")
	flags.IntVar(&o.Lines, "lines", 2_000_000, "of the files for send and replay")
	programs := flags.String("programs", "", "keep the programs in `DIR`, and use any that are there, such as another version's")
	showLog := flags.Bool("log", false, "show the servers' logs")
	return measuring(command, func(ctx context.Context, table io.Writer) (err error) {
		if len(o.Sizes) == 0 || slices.Min(o.Sizes) < 1 || o.Lines < 1 || o.Duration <= 0 {
			return errors.New("--keys, --lines and --duration must be above zero")
		}
		dir := *programs
		if dir == "" {
			dir, err = os.MkdirTemp("", "interfaces-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
		}
		o.Log = logIf(*showLog)
		o.Program = func(ctx context.Context, pkg string) (string, error) {
			program := filepath.Join(dir, filepath.Base(strings.TrimSuffix(pkg, "/node"))+".exe") // Windows needs the suffix
			if _, err := os.Stat(program); err == nil {
				return program, nil
			}
			return program, launch.Build(ctx, pkg, program)
		}
		return interfaces.Run(ctx, o, table)
	})
}
