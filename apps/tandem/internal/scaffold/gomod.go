package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os/exec"

	"golang.org/x/mod/modfile"
)

const goModText = `module %[1]s

go %[2]s

tool %[3]s/apps/tandem

// Tandem is built from this folder. If that moves, change this line.
replace %[3]s => %[4]s

require %[3]s %[5]s
`

// moduleFiles returns a project's go.mod and go.sum. They repeat Tandem's
// requirements and sums, so the go command has nothing to look up.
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
		goMod = fmt.Appendf(goMod, "\t%s %s // indirect\n", required.Mod.Path, required.Mod.Version)
	}
	goSum, err = fs.ReadFile(s.files, "go.sum")
	return append(goMod, ")\n"...), goSum, err
}

// tidy drops the requirements that only Tandem itself needs, if that takes no download.
func tidy(ctx context.Context, dir string) {
	command := exec.CommandContext(ctx, "go", "mod", "tidy")
	command.Dir = dir
	command.Env = append(command.Environ(), "GOPROXY=off")
	_ = command.Run() // a failure changes nothing, and the project builds as it is
}
