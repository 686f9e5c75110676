package codegen

import (
	"bytes"
	"embed"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode"
)

const module = "github.com/tandem-platform/tandem/"

// importable is all that a template may name without importing it itself.
var importable = [][]string{
	{"bytes", "cmp", "context", "fmt", "strconv", "time"},
	{"github.com/google/uuid"},
	{module + "model/decimal", module + "model/wire", module + "runtime/app", module + "runtime/glue", module + "runtime/state", module + "transport", module + "transport/client"},
}

//go:embed templates/*.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"doc":     doc,
	"quote":   strconv.Quote,
	"literal": literal,
	"with2":   func(view modelView, item any) pair { return pair{view, item} },
}).ParseFS(templateFiles, "templates/*.tmpl"))

// pair passes the view along with one declaration to a nested template.
type pair struct {
	V  modelView
	It any
}

// doc returns a comment of our sentence and then the user's text, in which
// nothing can end the comment or pass for a directive.
func doc(sentence, text string) string {
	text = strings.Map(func(r rune) rune {
		if r != '\n' && !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, strings.ToValidUTF8(text, " "))
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(sentence + "\n\n" + text)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "+build") || strings.HasPrefix(line, "tandem:") || strings.HasPrefix(line, "go:") {
			line = strconv.Quote(line)
		}
		lines = append(lines, "// "+line+"\n")
	}
	return strings.Join(lines, "")
}

// literal returns a long string as Go, in lines of a readable length.
func literal(text string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), 110) {
		lines = append(lines, fmt.Sprintf("%#q", line))
	}
	return strings.Join(lines, " +\n")
}

const importsMark = "// imports\n"

func render(name string, data any) ([]byte, error) {
	var source bytes.Buffer
	if err := templates.ExecuteTemplate(&source, name, data); err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, source.Bytes(), parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("generated code does not parse, which is a bug in tandem gen: %w", err)
	}
	return format.Source(bytes.Replace(source.Bytes(), []byte("(\n"+importsMark), []byte("(\n"+imports(file)), 1))
}

func imports(file *ast.File) string {
	used := map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok {
				used[name.Name] = true
			}
		}
	}
	var lines strings.Builder
	for _, group := range importable {
		lines.WriteString("\n")
		for _, importPath := range group {
			if used[path.Base(importPath)] {
				lines.WriteString(strconv.Quote(importPath) + "\n")
			}
		}
	}
	return lines.String()
}
