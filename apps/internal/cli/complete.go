package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/version"
)

// Finish gives a whole tree of commands --version, and hints for shells'
// completion. The hints come from the placeholders in the help, such as DIR.
func Finish(root *cobra.Command) {
	// Giving cobra any template of our own would make the linker keep every exported method.
	root.Version = version.String()
	root.Flags().Bool("version", false, "print the version") // cobra's own would take -v
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = strings.ReplaceAll(completionExample, "PROGRAM", root.Name())
	}
	addHints(root)
}

const completionExample = `  source <(PROGRAM completion bash)
  PROGRAM completion zsh > "${fpath[1]}/_PROGRAM"
  PROGRAM completion fish > ~/.config/fish/completions/PROGRAM.fish
  PROGRAM completion powershell | Out-String | Invoke-Expression`

func addHints(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal == "" {
			_ = command.RegisterFlagCompletionFunc(flag.Name, hint(placeholder)) // it fails if the flag has its own
		}
	})
	if command.ValidArgsFunction == nil && command.ValidArgs == nil {
		command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return hint(placeholderAt(command.Use, len(args)))(command, args, typed)
		}
	}
	for _, below := range command.Commands() {
		addHints(below)
	}
}

// placeholderAt returns what a line of usage calls an argument, or "" if there is no such argument.
func placeholderAt(use string, index int) string {
	words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(use))[1:]
	if flags := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") }); flags >= 0 {
		words = words[:flags]
	}
	for i, word := range words {
		if word, repeats := strings.CutSuffix(word, "..."); repeats || i == index {
			return word
		}
	}
	return ""
}

func hint(placeholder string) cobra.CompletionFunc {
	words := func(choices ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	switch {
	case placeholder == "DIR", placeholder == "PACKAGE":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case placeholder == "MODEL", placeholder == "OLD":
		return cobra.FixedCompletions([]string{"yaml", "yml", "xml"}, cobra.ShellCompDirectiveFilterFileExt)
	case strings.Contains(placeholder, "FILE"):
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case placeholder == "LEVEL":
		return words("debug", "info", "warn", "error")
	case placeholder == "FORMAT":
		return words("auto", "text", "json")
	case placeholder == "SCOPES":
		return words("read", "write", "admin", "read,write", "read,write,admin")
	}
	return words()
}
