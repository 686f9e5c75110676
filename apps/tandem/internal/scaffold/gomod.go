package scaffold

import (
	"cmp"
	_ "embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// neededModules are those that a new project, its tests and "go tool tandem" import, on any system. A test holds that.
//
//go:embed modules.txt
var neededModules string

const goModText = `module %[1]s

go %[2]s

tool %[3]s/apps/tandem

// Tandem is built from this folder. If that moves, change this line.
replace %[3]s => %[4]s

require %[3]s %[5]s
`

// moduleFiles returns a project's go.mod and go.sum. They repeat those of Tandem's
// requirements that the project needs, and its sums, so the go command has nothing to look up.
func (s source) moduleFiles(module string) (goMod, goSum []byte, err error) {
	text, err := fs.ReadFile(s.files, "go.mod")
	if err != nil {
		return nil, nil, err
	}
	tandem, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return nil, nil, err
	}
	dir := cmp.Or(s.checkout, "./"+copyDir)
	goMod = fmt.Appendf(nil, goModText, modfile.AutoQuote(module), tandem.Go.Version, tandemModule, modfile.AutoQuote(dir), s.version)
	goMod = append(goMod, "\nrequire (\n"...)
	for _, required := range tandem.Require {
		if slices.Contains(strings.Fields(neededModules), required.Mod.Path) {
			goMod = fmt.Appendf(goMod, "\t%s %s // indirect\n", required.Mod.Path, required.Mod.Version)
		}
	}
	goSum, err = fs.ReadFile(s.files, "go.sum")
	return append(goMod, ")\n"...), goSum, err
}
