package scaffold

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestANewProjectRequiresJustWhatItImports(t *testing.T) {
	var imported []string
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if and .Module (not .Module.Main)}}{{.Module.Path}}{{end}}",
			tandemModule+"/apps/tandem", tandemModule+"/runtime/apptest", tandemModule+"/runtime/simtest")
		list.Env = append(list.Environ(), "GOOS="+system)
		output, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		imported = append(imported, strings.Fields(string(output))...)
	}
	slices.Sort(imported)
	if imported = slices.Compact(imported); !slices.Equal(imported, strings.Fields(neededModules)) {
		t.Errorf("modules.txt should be:\n%s", strings.Join(imported, "\n"))
	}
}
