package shipping

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// layers returns the folders in the architecture's first table, from the top.
func layers(t *testing.T) (folders []string) {
	page, err := os.ReadFile(filepath.Join(root, "docs", "architecture.md"))
	must(t, err)
	_, table, _ := strings.Cut(string(page), "| Folder |")
	table, _, _ = strings.Cut(table, "\n\n")
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)`").FindAllStringSubmatch(table, -1) {
		folders = append(folders, row[1])
	}
	return folders
}

func TestImportsPointDownTheArchitecturesTable(t *testing.T) {
	order := layers(t)
	layerOf := func(path string) int {
		folder, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/")
		return slices.Index(order, folder)
	}
	for line := range strings.Lines(run(t, root, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		if layerOf(paths[0]) < 0 {
			t.Errorf("%s is in none of %q", paths[0], order)
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module+"/") && layerOf(imported) < layerOf(paths[0]) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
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
