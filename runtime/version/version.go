// Package version says which version of a program, and of Tandem, is running.
//
// It reads what the go command has recorded in the program. A build can give
// the program's version itself:
//
//	go build -ldflags "-X github.com/tandem-platform/tandem/runtime/version.program=v1.2.3"
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

const (
	tandemModule = "github.com/tandem-platform/tandem"
	unknown      = "(devel)" // the go command's word for a build with no version
)

var program string // set by the linker

// Program returns the program's own version, or "(devel)" if it has none.
func Program() string {
	own, _ := versions(buildInfo(), program)
	return own
}

// Tandem returns the version of Tandem in this program, or "(devel)" if it has none.
func Tandem() string {
	_, tandem := versions(buildInfo(), program)
	return tandem
}

// String returns what --version prints after the program's name.
func String() string { return describe(buildInfo(), program) }

func buildInfo() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(info, &debug.BuildInfo{})
}

func describe(info *debug.BuildInfo, given string) string {
	own, tandem := versions(info, given)
	if info.Main.Path != tandemModule {
		own += ", Tandem " + tandem
	}
	return fmt.Sprintf("%s, %s %s/%s", own, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versions(info *debug.BuildInfo, given string) (own, tandem string) {
	own = cmp.Or(given, versionOf(&info.Main))
	if info.Main.Path == tandemModule {
		return own, own
	}
	for _, dependency := range info.Deps {
		if dependency.Path == tandemModule {
			return own, versionOf(dependency)
		}
	}
	return own, unknown
}

// versionOf returns a module's version. If a folder replaces the module, the version is the one that
// go.mod requires. The placeholders that stand for no version count as unknown.
func versionOf(module *debug.Module) string {
	if module.Replace != nil && module.Replace.Version != "" && module.Replace.Version != unknown {
		return module.Replace.Version
	}
	switch module.Version {
	case "", "v0.0.0", "v0.0.0-00010101000000-000000000000":
		return unknown
	}
	return module.Version
}
