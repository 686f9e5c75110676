package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/codegen"
	"github.com/tandem-platform/tandem/model"
)

func checkCommand() *cobra.Command {
	var against string
	var importRoots []string
	command := &cobra.Command{
		Use:     "check MODEL...",
		Short:   "Report the mistakes in model files, YAML or XML",
		Example: "  tandem check shop.yaml --against released/shop.yaml",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			var failures []error
			for _, path := range paths {
				schema, err := model.Load(path, importRoots...)
				var notes []string
				if err == nil && against != "" {
					notes, err = checkAgainst(schema, against, importRoots)
				}
				if failures = append(failures, err); err == nil {
					fmt.Fprintf(command.OutOrStdout(), "%s: ok (messages %d, entities %d, channels %d)\n",
						path, len(schema.Messages), len(schema.Entities), len(schema.Channels))
				}
				for _, note := range notes {
					fmt.Fprintf(command.OutOrStdout(), "%s: %s\n", path, note)
				}
			}
			return errors.Join(failures...)
		},
	}
	command.Flags().StringVar(&against, "against", "", "also report each change from the model `OLD` that would make its data unreadable, bar a rollback, or break JSON callers")
	importRootFlag(command, &importRoots)
	return command
}

func importRootFlag(command *cobra.Command, roots *[]string) {
	command.Flags().StringArrayVar(roots, "import-root", nil, "`DIR` in which to look for imports; may be repeated")
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of YAML models, for an editor's completion",
		Example: "  tandem schema > tandem.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(command.OutOrStdout(), model.JSONSchema())
			return err
		},
	}
}

// checkAgainst returns an error for the changes that lose data, or else notes on the rest.
func checkAgainst(schema *model.Schema, oldPath string, importRoots []string) (notes []string, err error) {
	old, err := model.Load(oldPath, importRoots...)
	if err != nil {
		return nil, err
	}
	var problems model.Problems
	for _, change := range schema.Breaks(old) {
		problems.Add(model.Pos{File: schema.Pos.File}, "breaking change: %s", change)
	}
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	for _, bar := range schema.BarsRollback(old) {
		notes = append(notes, "cannot be rolled back: "+bar)
	}
	if len(notes) == 0 {
		notes = append(notes, "can be rolled back")
	}
	for _, change := range schema.BreaksJSON(old) {
		notes = append(notes, "may break JSON callers: "+change)
	}
	return notes, nil
}

func genCommand() *cobra.Command {
	request := codegen.Request{Dir: "."}
	command := &cobra.Command{
		Use:   "gen [MODEL...]",
		Short: "Write Go for a model, and for the handlers in this folder",
		Long: `Writes model.gen.go for each model (by default, the one in this folder), and
handlers.gen.go if this folder has //tandem:handler methods.`,
		Example: "  //go:generate go tool tandem gen\n  tandem gen models/shop.yaml --out internal/shop",
		RunE: func(command *cobra.Command, paths []string) error {
			request.Models, request.Notices = paths, command.ErrOrStderr()
			files, err := codegen.Generate(request)
			if err != nil {
				return err
			}
			return files.Write()
		},
	}
	command.Flags().StringVar(&request.Out, "out", "", "`DIR` for the model's code, instead of beside it; several models get a folder each")
	command.Flags().StringVar(&request.OpenAPI, "openapi", "", "also describe the app's HTTP port in this `FILE`, as OpenAPI 3.1")
	importRootFlag(command, &request.ImportRoots)
	return command
}
