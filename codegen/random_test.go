package codegen_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/codegen"
	"github.com/tandem-platform/tandem/codegen/internal/oracle"
)

var (
	firstModel = flag.Uint64("first-model", 0, "the seed of the first random model")
	modelCount = flag.Uint64("models", 4, "how many random models to try")
)

const subjectSource = `package m%d

import (
	"reflect"

	"github.com/tandem-platform/tandem/codegen/internal/oracle"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

type handlers struct{ run func(reflect.Value) error }

//tandem:handler
func (h *handlers) on(tx *app.Tx, _ *Run) error { return h.run(reflect.ValueOf(State(tx))) }

var Subject = oracle.Subject{
	Schema: storedSchema,
	New:    func(run func(reflect.Value) error) app.Handlers { return &handlers{run} },
	Send:   func(a *apptest.App) error { return apptest.On(a, In).Send(&Run{}) },
}
`

func TestRandomModelsMatchPlainGo(t *testing.T) {
	const project = "github.com/tandem-platform/tandem/codegen/random" // so that it may import the oracle
	enterProject(t, project)
	var imports, tests strings.Builder
	for seed := *firstModel; seed < *firstModel+*modelCount; seed++ {
		dir := fmt.Sprint("m", seed)
		write(t, dir+"/model.yaml", oracle.Model(seed))
		write(t, dir+"/subject.go", fmt.Sprintf(subjectSource, seed))
		generate(t, codegen.Request{Dir: dir})
		fmt.Fprintf(&imports, "import %q\n", project+"/"+dir)
		fmt.Fprintf(&tests, "func TestModel%d(t *testing.T) { oracle.Check(t, %s.Subject) }\n", seed, dir)
		fmt.Fprintf(&tests, "func TestJournal%d(t *testing.T) { oracle.CheckJournal(t, %s.Subject) }\n", seed, dir)
	}
	write(t, "all_test.go", "package random\nimport \"testing\"\nimport \"github.com/tandem-platform/tandem/codegen/internal/oracle\"\n"+imports.String()+tests.String())
	runGo(t, "test", "-vet=all", "./...")
}
