package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/copier"
	"github.com/tandem-platform/tandem/runtime/logging"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/stream"
)

// A copy that is to end gives up after about half a minute of failures.
const attemptsOfOneCopy = 35

// remote is the flags that name a server and the credentials for it.
type remote struct {
	flag, addresses string
	security        secure.Flags
}

func (r *remote) addTo(command *cobra.Command, flag, help string) {
	r.flag = flag
	command.Flags().StringVar(&r.addresses, flag, "", "the HTTP `ADDR` of the server "+help+"; for a pair, both with a comma")
	cli.Require(command, flag)
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	r.security.AddClientFlags(own)
	own.VisitAll(func(f *pflag.Flag) {
		f.Name = flag + "-" + f.Name
		command.Flags().AddFlag(f)
	})
}

func (r *remote) connect(options stream.Options) (client *stream.Client, err error) {
	if options.Credentials, err = r.security.Client(); err == nil {
		client, err = stream.New(r.addresses, options)
	}
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", r.flag, err)
	}
	return client, nil
}

// copying is what replicate and import share.
type copying struct {
	job copier.Job
	to  remote
	log logging.Flags
}

func (c *copying) addTo(command *cobra.Command) {
	flags := command.Flags()
	c.to.addTo(command, "to", "to copy to")
	flags.StringSliceVar(&c.job.Only, "only", nil, "copy only the queues that match a `PATTERN`, such as 'orders*'")
	flags.StringSliceVar(&c.job.Except, "except", nil, "leave out the queues that match a `PATTERN`")
	flags.StringVar(&c.job.Prefix, "prefix", "", "put this `TEXT` before each copy's name")
	c.log.AddTo(flags)
	flags.SortFlags = false
	cli.Configure(command, "TANDEMQ")
}

// begin returns the options for a source's client.
func (c *copying) begin(command *cobra.Command, attempts int) (options stream.Options, err error) {
	c.job.Log = c.log.New(command.ErrOrStderr())
	options = stream.Options{Logger: c.job.Log, Attempts: attempts}
	if c.job.To, err = c.to.connect(options); err != nil {
		return options, err
	}
	return options, c.job.Check()
}

func (c *copying) report(command *cobra.Command) {
	fmt.Fprintf(command.OutOrStdout(), "messages copied: %d; no longer kept: %d\n", c.job.Copied.Load(), c.job.Missed.Load())
}

func replicateCommand() *cobra.Command {
	var c copying
	var from remote
	var once bool
	command := &cobra.Command{
		Use: "replicate --from ADDR --to ADDR", Short: "Copy queues to another server as they grow, with no repeat", Args: cobra.NoArgs,
		Long:    "Copy queues to another server as they grow. Run it beside either server, to push or to pull.\nIt keeps no files: started again, it goes on from what the copies have.",
		Example: "  tandemq replicate --from :8080 --to :8090 --only 'orders*' --prefix east.",
		RunE: func(command *cobra.Command, _ []string) error {
			attempts, run := 0, c.job.Replicate
			if once {
				attempts, run = attemptsOfOneCopy, c.job.CopyOnce
			}
			options, err := c.begin(command, attempts)
			if err != nil {
				return err
			}
			source, err := from.connect(options)
			if err != nil {
				return err
			}
			defer c.report(command)
			if err := run(command.Context(), source); once || command.Context().Err() == nil {
				return err
			}
			return nil
		},
	}
	from.addTo(command, "from", "to copy from")
	command.Flags().BoolVar(&once, "once", false, "copy what there is now, and stop")
	c.addTo(command)
	return command
}

func importCommand() *cobra.Command {
	var c copying
	command := &cobra.Command{
		Use: "import DIR... --to ADDR", Short: "Copy queues to a server from a backup of their segments", Args: cobra.MinimumNArgs(1),
		Example: "  rsync -a data/retained/ backup/\n  tandemq import backup --to :8080",
		RunE: func(command *cobra.Command, dirs []string) error {
			if _, err := c.begin(command, attemptsOfOneCopy); err != nil {
				return err
			}
			defer c.report(command)
			return c.job.Import(command.Context(), dirs...)
		},
	}
	c.addTo(command)
	return command
}
