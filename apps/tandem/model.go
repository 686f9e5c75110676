package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/codegen"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check MODEL...",
		Short: "Report the mistakes in model files",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			var failures []error
			for _, path := range paths {
				schema, err := codegen.Check(path)
				if failures = append(failures, err); err == nil {
					fmt.Fprintf(command.OutOrStdout(), "%s: ok (messages %d, entities %d, channels %d)\n",
						path, len(schema.Messages), len(schema.Entities), len(schema.Channels))
				}
			}
			return errors.Join(failures...)
		},
	}
}

func genCommand() *cobra.Command {
	request := codegen.Request{Dir: "."}
	command := &cobra.Command{
		Use:   "gen [MODEL...]",
		Short: "Write Go for a model, and for the handlers in this folder",
		Long: `Writes model.gen.go for each model (by default, the one in this folder), and
handlers.gen.go if this folder has //tandem:handler methods.`,
		Example: "  //go:generate go tool tandem gen",
		RunE: func(_ *cobra.Command, paths []string) error {
			request.Models = paths
			files, err := codegen.Generate(request)
			if err != nil {
				return err
			}
			return files.Write()
		},
	}
	command.Flags().StringVar(&request.Out, "out", "", "`DIR` for the model's code, instead of beside it; several models get a folder each")
	return command
}
