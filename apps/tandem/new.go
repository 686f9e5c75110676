package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/tandem/internal/scaffold"
)

const nextSteps = `Made the module %s. Next:

  cd %s
  go test ./...
  go tool tandem pair

Its README.md says how to talk to the pair, and how to change the app.
`

func newCommand() *cobra.Command {
	var options scaffold.Options
	command := &cobra.Command{
		Use:   "new DIR",
		Short: "Make a project with a model, handlers and a test",
		Long: `Makes a working project in DIR, which must be missing or empty.

Its go.mod has a replace line that points to Tandem's source. A released or installed
tandem puts a copy of its own in the project, under third_party. One that was built in a
checkout points to that checkout, or else to the one that the current module is or uses.`,
		Example: "  tandem new shop --module example.com/acme/shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			module, err := scaffold.Create(command.Context(), args[0], options)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), nextSteps, module, shellPath(args[0]))
			return err
		},
	}
	command.Flags().StringVar(&options.Module, "module", "", "the module's `PATH` (default: example.com/ and the folder's name)")
	command.Flags().StringVar(&options.Checkout, "tandem", "", "`DIR` of the Tandem checkout to build against")
	command.Flags().BoolVar(&options.Kubernetes, "kubernetes", false, "add a Dockerfile, and manifests for a pair and its witness")
	return command
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellPath spells a path so that it can be pasted into a shell.
func shellPath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
