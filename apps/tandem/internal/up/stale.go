package up

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tandem-platform/tandem/codegen"
)

// warnIfStale looks for generated code that still compiles, but would run an earlier model or lack
// a handler. It only warns, since the app may be generated with other flags, or by another version.
func (b builder) warnIfStale(pkg string) {
	if !filepath.IsAbs(pkg) {
		pkg = filepath.Join(b.dir, pkg)
	}
	files, _ := codegen.Generate(codegen.Request{Dir: pkg}) // a package may have nothing to generate
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if old, err := os.ReadFile(path); err == nil && !bytes.Equal(old, files[path]) {
			fmt.Fprintf(b.log, "%s is out of date; run go generate\n", path)
		}
	}
}
