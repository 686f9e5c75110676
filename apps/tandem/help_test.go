package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		if !strings.Contains(command.Example, command.CommandPath()+" ") && !strings.HasSuffix(command.Example, command.CommandPath()) {
			t.Errorf("the help of %q has no example of it", command.CommandPath())
		}
		for _, below := range command.Commands() {
			if command.Name() != "completion" { // cobra's pages for each shell are all example
				check(below)
			}
		}
	}
	check(newRoot())
}

func TestCompletionHints(t *testing.T) {
	const files, nothing, extensions, folders = ":0", ":4", ":8", ":16"
	for line, want := range map[string]string{
		"up":                  files,
		"up up.yaml":          nothing,
		"up up.yaml --data":   folders,
		"check a.yaml b.yaml": "yaml yml xml " + extensions,
		"backup":              folders,
		"backup data":         files,
		"journal state data":  nothing,
		"status :7411":        nothing,
		"witness --listen":    nothing,
		"witness --log-level": "debug info warn error " + nothing,
		"witness --tls-ca":    files,
	} {
		output, err := tandem(t.Context(), append(strings.Fields("__complete "+line), "")...)
		if got := strings.Join(strings.Fields(output), " "); err != nil || got != want {
			t.Errorf("%s: got %q, error %v; want %q", line, got, err, want)
		}
	}
}
