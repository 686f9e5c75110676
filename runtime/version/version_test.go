package version

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestDescribe(t *testing.T) {
	app := func(required string, replace *debug.Module) *debug.BuildInfo {
		return &debug.BuildInfo{
			Main: debug.Module{Path: "example.com/shop", Version: "v2.0.0"},
			Deps: []*debug.Module{{Path: "example.com/other", Version: "v9.0.0"}, {Path: tandemModule, Version: required, Replace: replace}},
		}
	}
	folder := &debug.Module{Path: "./tandem", Version: unknown}
	for _, c := range []struct {
		info        *debug.BuildInfo
		given, want string
	}{
		{&debug.BuildInfo{Main: debug.Module{Path: tandemModule, Version: "v1.1.0"}}, "", "v1.1.0, go"},
		{&debug.BuildInfo{Main: debug.Module{Path: tandemModule, Version: unknown}}, "v1.2.0", "v1.2.0, go"},
		{app("v1.1.0", nil), "", "v2.0.0, Tandem v1.1.0, go"},
		{app("v1.1.0", folder), "v3.0.0", "v3.0.0, Tandem v1.1.0, go"},
		{app("v0.0.0", folder), "", "v2.0.0, Tandem (devel), go"},
		{app("v1.1.0", &debug.Module{Path: "example.com/fork", Version: "v1.1.1"}), "", "v2.0.0, Tandem v1.1.1, go"},
		{&debug.BuildInfo{}, "", "(devel), Tandem (devel), go"},
	} {
		if got := describe(c.info, c.given); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
