package shipping

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

var (
	flagInHelp   = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
	subcommand   = regexp.MustCompile(`(?m)^([a-z][\w-]*)\t`)
	programs     = []string{"tandem", "geofence", "tandemq", "quotes"}
	cobraBuiltIn = []string{"help", "completion"}
)

func TestThePromisedCommands(t *testing.T) {
	lines := flagsOf(t, "node", launchtest.Build(t, module+"/examples/counter/node"))
	for _, name := range programs {
		lines = append(lines, commandsOf(t, name, launchtest.Build(t, module+"/apps/"+name))...)
	}
	compare(t, "commands.txt", lines)
}

// commandsOf walks a program's commands by asking for completions, as a shell does.
func commandsOf(t *testing.T, name, program string, path ...string) []string {
	lines := flagsOf(t, name, program, path...)
	for _, match := range subcommand.FindAllStringSubmatch(run(t, ".", program, slices.Concat([]string{"__complete"}, path, []string{""})...), -1) {
		if slices.Contains(cobraBuiltIn, match[1]) {
			lines = append(lines, name+" "+match[1])
		} else {
			lines = append(lines, commandsOf(t, name+" "+match[1], program, append(slices.Clone(path), match[1])...)...)
		}
	}
	return lines
}

func flagsOf(t *testing.T, name, program string, path ...string) []string {
	help, err := exec.CommandContext(t.Context(), program, append(slices.Clone(path), "--help")...).CombinedOutput()
	must(t, err)
	lines := []string{name}
	for _, match := range flagInHelp.FindAllStringSubmatch(string(help), -1) {
		value := ""
		if match[3] != "" {
			value = " VALUE"
		}
		for _, flag := range match[1:3] {
			if flag != "" && match[2] != "--help" {
				lines = append(lines, name+" "+flag+value)
			}
		}
	}
	return lines
}
