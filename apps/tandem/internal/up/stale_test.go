package up

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/codegen"
)

func TestAModelThatChangedSinceItWasGeneratedIsNoticed(t *testing.T) {
	var log strings.Builder
	b := builder{dir: t.TempDir(), log: &log}
	write := func(model string) error { return os.WriteFile(filepath.Join(b.dir, "a.yaml"), []byte(model), 0o666) }
	written := write("model: a")
	files, err := codegen.Generate(codegen.Request{Dir: b.dir})
	if err = cmp.Or(written, err, files.Write()); err != nil {
		t.Fatal(err)
	}
	if b.warnIfStale("."); log.Len() > 0 {
		t.Errorf("current code got %q", &log)
	}
	if err := write("model: a\nmessages: {M: {fields: {n: int64}}}"); err != nil {
		t.Fatal(err)
	}
	if b.warnIfStale("."); log.String() != filepath.Join(b.dir, "model.gen.go")+" is out of date; run go generate\n" {
		t.Errorf("stale code got %q", &log)
	}
}
