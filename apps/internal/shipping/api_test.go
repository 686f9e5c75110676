package shipping

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// generatedSample is internal, and stands for the code that any model gets.
const generatedSample = module + "/internal/testapps/museum"

// unpromised matches the packages that docs/guarantees.md does not let programs import.
var unpromised = regexp.MustCompile(`\binternal\b|^(apps|examples|journal)\b`)

func TestThePromisedAPI(t *testing.T) {
	t.Setenv("GOOS", "linux") // the list is the same from any system
	t.Setenv("GOARCH", "amd64")
	var public []string
	for path := range strings.FieldsSeq(run(t, root, "go", "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")) {
		if !unpromised.MatchString(strings.TrimPrefix(path, module+"/")) {
			public = append(public, path)
		}
	}
	compiled := map[string]string{}
	for line := range strings.Lines(run(t, root, "go", slices.Concat([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", generatedSample}, public)...)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	list := func(paths ...string) (lines []string) {
		for _, path := range paths {
			pkg, err := packages.Import(path)
			must(t, err)
			lines = append(lines, exportsOf(pkg)...)
		}
		return lines
	}
	compare(t, "api.txt", list(public...))
	compare(t, "generated.txt", list(generatedSample))
}

func TestWhatBreaksAPromise(t *testing.T) {
	before := map[string]string{
		"const": "const C = 1", "var": "var V error", "func": "func F(n int, more ...func(s string)) {}", "generic": "func G[T any](T) {}",
		"struct": "type S struct{ A int `json:\"a\"`; e }; type e struct{}", "method": "func (S) M() {}", "promoted": "func (e) P() {}",
		"interface": "type I interface{ M() }", "named": "type N uint8",
	}
	list := func(declarations map[string]string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", "package p\n"+strings.Join(slices.Collect(maps.Values(declarations)), "\n"), 0)
		must(t, err)
		pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		must(t, err)
		return exportsOf(pkg)
	}
	const same, adds, breaks = "nothing", "an addition", "a break"
	for _, c := range []struct{ replaces, with, want string }{
		{"func", "func F(renamed int, _ ...func(string)) {}", same},
		{"new", "func hidden() {}", same},
		{"new", "func (*S) Q() {}", adds},
		{"struct", "type S struct{ A int `json:\"a\"`; B int; e }; type e struct{}", adds},
		{"struct", "type S struct{ A int `json:\"b\"`; e }; type e struct{}", breaks},
		{"struct", "type S struct{ A int `json:\"a\"`; b []int; e }; type e struct{}", breaks},
		{"const", "const C = 2", breaks},
		{"var", "", breaks},
		{"func", "func F(int, []func(string)) {}", breaks},
		{"generic", "func G[T comparable](T) {}", breaks},
		{"method", "func (*S) M() {}", breaks},
		{"promoted", "", breaks},
		{"interface", "type I interface{ M(); N() }", breaks},
		{"named", "type N uint16", breaks},
	} {
		after, got := maps.Clone(before), same
		after[c.replaces] = c.with
		if broken, added := changes(list(before), list(after)); len(broken) > 0 {
			got = breaks
		} else if len(added) > 0 {
			got = adds
		}
		if got != c.want {
			t.Errorf("%s as %q is %s, want %s", c.replaces, c.with, got, c.want)
		}
	}
}
