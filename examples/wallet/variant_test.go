package wallet_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/codegen"
)

// variant is a copy of this package's source, to be edited and then built in its place.
type variant struct {
	t   *testing.T
	dir string
}

func newVariant(t *testing.T) variant {
	v := variant{t, t.TempDir()}
	for _, name := range []string{"wallet.yaml", "screening.yaml", "wallet.go", "bank.go"} {
		source, err := os.ReadFile(name)
		must(t, err)
		v.write(name, string(source))
	}
	return v
}

func (v variant) write(name, source string) {
	must(v.t, os.WriteFile(filepath.Join(v.dir, name), []byte(source), 0o666))
}

func (v variant) replace(name, old, now string) {
	source, err := os.ReadFile(filepath.Join(v.dir, name))
	must(v.t, err)
	if strings.Count(string(source), old) != 1 {
		v.t.Fatalf("%s does not have %q exactly once", name, old)
	}
	v.write(name, strings.Replace(string(source), old, now, 1))
}

// overlay generates the variant's code, and returns the flag with which the go command uses it.
func (v variant) overlay() string {
	generated, err := codegen.Generate(codegen.Request{Dir: v.dir, Models: []string{filepath.Join(v.dir, "wallet.yaml")}})
	must(v.t, err)
	must(v.t, generated.Write())
	sources, err := filepath.Glob(filepath.Join(v.dir, "*.go"))
	must(v.t, err)
	replace := map[string]string{}
	for _, path := range sources {
		replace[filepath.Base(path)] = path
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	must(v.t, err)
	v.write("overlay.json", string(text))
	return "-overlay=" + filepath.Join(v.dir, "overlay.json")
}
