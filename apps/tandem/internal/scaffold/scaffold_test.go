package scaffold

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/model"
)

var must = testkit.Must

func TestAnyFolderNameGivesAModel(t *testing.T) {
	for folder, want := range map[string]string{
		"shop": "shop", "My Shop.v2": "my_shop_v2", "3d": "app_3d", "func": "func", "магазин": "app", "null": "app_null",
		"aux": "app_aux", "v1": "app_v1", "vendor": "app_vendor", strings.Repeat("x", 200): strings.Repeat("x", maxNameBytes),
	} {
		name, dir := modelName(folder), t.TempDir()
		files, err := render(t.Context(), blanks{Name: name, Module: moduleHost + name}, "")
		must(t, err)
		must(t, files.write(dir))
		schema, err := model.Load(filepath.Join(dir, "api", "model.yaml"))
		if must(t, err); schema.Name != want {
			t.Errorf("%s: the model is %s, want %s", folder, schema.Name, want)
		}
	}
}

// fakeCheckout returns a folder that holds a checkout, and a project that uses it.
func fakeCheckout(t *testing.T) (root, source, user string) {
	root = t.TempDir()
	source, user = filepath.Join(root, "the source"), filepath.Join(root, "user")
	for dir, goMod := range map[string]string{
		source: "module " + tandemModule + "\ngo 1.26.0\nrequire example.com/unneeded v1.0.0\nrequire github.com/spf13/pflag v1.2.3",
		user:   "module user\nreplace " + tandemModule + ` => "../the source"`,
	} {
		must(t, os.MkdirAll(filepath.Join(dir, "deep", "down"), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod), 0o666))
		must(t, os.WriteFile(filepath.Join(dir, "go.sum"), []byte("sums"), 0o666))
	}
	return root, source, user
}

func TestFindingACheckoutAfterTrimpath(t *testing.T) {
	root, source, user := fakeCheckout(t)
	const trimmed = tandemModule + "/apps/tandem/main.go"
	for _, start := range []string{source, filepath.Join(source, "deep", "down"), filepath.Join(user, "deep")} {
		if found, err := checkoutAbove(trimmed, start); err != nil || found.dir != source {
			t.Errorf("from %s: found %q, error %v", start, found.dir, err)
		}
	}
	if _, err := checkoutAbove(trimmed, root); !errors.Is(err, errNoCheckout) {
		t.Errorf("from outside: got error %v", err)
	}
}

func TestTheModuleFilesFollowTheCheckout(t *testing.T) {
	_, source, _ := fakeCheckout(t)
	files, err := render(t.Context(), blanks{Name: "shop", Module: "acme.test/shop"}, source)
	must(t, err)
	mod, err := modfile.Parse("go.mod", files["go.mod"], nil)
	must(t, err)
	if mod.Module.Mod.Path != "acme.test/shop" || mod.Replace[0].New.Path != source || len(mod.Require) != 2 || mod.Require[1].Mod.Version != "v1.2.3" || string(files["go.sum"]) != "sums" {
		t.Errorf("got\n%s\n%s", files["go.mod"], files["go.sum"])
	}
}
