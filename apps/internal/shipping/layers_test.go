package shipping

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// layers reads the architecture's table that has a heading. It returns the row of each name in the first column.
func layers(t *testing.T, heading string) map[string]int {
	page, err := os.ReadFile(filepath.Join(root, "docs", "architecture.md"))
	must(t, err)
	_, table, _ := strings.Cut(string(page), "| "+heading+" |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for row, cell := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(cell[1], "`, `") {
			rows[name] = row
		}
	}
	return rows
}

// dependencies returns what each package under a folder imports from under that folder, at any remove. The paths are relative to it.
func dependencies(t *testing.T, folder string) map[string][]string {
	prefix := path.Join(module, folder) + "/"
	all := map[string][]string{}
	for line := range strings.Lines(run(t, root, "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, prefix+"...")) {
		var paths []string
		for field := range strings.FieldsSeq(line) {
			if rest, ours := strings.CutPrefix(field, prefix); ours {
				paths = append(paths, rest)
			}
		}
		all[paths[0]] = paths[1:]
	}
	return all
}

func TestImportsPointDownTheArchitecturesTable(t *testing.T) {
	rows := layers(t, "Folder")
	folderOf := func(path string) string { return strings.Split(path, "/")[0] }
	for importer, imported := range dependencies(t, "") {
		row, listed := rows[folderOf(importer)]
		if !listed {
			t.Errorf("%s is in none of %v", importer, rows)
		}
		for _, path := range imported {
			// The folder internal has plumbing for every row. What counts is whether another row reaches upwards through it.
			if folderOf(importer) != "internal" && rows[folderOf(path)] < row {
				t.Errorf("%s imports %s", importer, path)
			}
		}
	}
}

func TestImportsPointDownInsideTheRuntime(t *testing.T) {
	rows := layers(t, "In `runtime/internal`")
	for importer, imported := range dependencies(t, "runtime/internal") {
		if strings.HasSuffix(importer, "test") {
			continue // it helps the tests of other packages
		}
		row, listed := rows[importer]
		if !listed {
			t.Errorf("the architecture does not list %s", importer)
		}
		for _, path := range imported {
			if rows[path] <= row {
				t.Errorf("%s imports %s", importer, path)
			}
		}
	}
}

func TestNoTypeInTheRuntimeHasOverSixtyMethods(t *testing.T) {
	receiver := regexp.MustCompile(`(?m)^func \((?:\w+ )?\*?(\w+)`)
	methods := map[string]int{}
	must(t, filepath.WalkDir(filepath.Join(root, "runtime"), func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") {
			return err
		}
		source, err := os.ReadFile(file)
		for _, match := range receiver.FindAllSubmatch(source, -1) {
			methods[filepath.Join(filepath.Dir(file), string(match[1]))]++
		}
		return err
	}))
	if len(methods) == 0 {
		t.Fatal("found no methods")
	}
	for name, count := range methods {
		if count > 60 {
			t.Errorf("%s has %d methods; give some of its state a type of its own", name, count)
		}
	}
}

func TestTheSmallestExampleLinksNoBrokerOrDatabase(t *testing.T) {
	heavy := regexp.MustCompile(`/transport/fabric|/runtime/cdc|^database/sql$|nats-io|franz-go|paho|amqp|nsqio|pgx|sqlite|etcd`)
	for path := range strings.FieldsSeq(run(t, root, "go", "list", "-deps", "./examples/counter/node")) {
		if heavy.MatchString(path) {
			t.Errorf("it links %s", path)
		}
	}
}
