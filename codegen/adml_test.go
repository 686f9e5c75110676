package codegen_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/codegen"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

func TestXPlatformsOwnModelsGiveGoThatVets(t *testing.T) {
	samples, err := filepath.Abs("../../shared/data/adml")
	must(t, err)
	apps, err := os.ReadDir(samples)
	launchtest.Need(t, err)
	enterProject(t, "example.com/project")
	for _, app := range apps {
		request := codegen.Request{Dir: ".", Out: app.Name(), ImportRoots: []string{filepath.Join(samples, app.Name())}}
		must(t, filepath.WalkDir(request.ImportRoots[0], func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".xml") {
				request.Models = append(request.Models, path)
			}
			return err
		}))
		if app.Name() != "oms" {
			generate(t, request)
		} else if _, err := codegen.Generate(request); !strings.Contains(fmt.Sprint(err), "com/neeve/fix/entities/entities.xml") {
			t.Errorf("oms got error %v", err)
		}
	}
	runGo(t, "vet", "./...")
}

func TestModelsWithOneAwkwardNamespaceGetAFolderEach(t *testing.T) {
	enterProject(t, "example.com/project")
	request := codegen.Request{Dir: ".", Out: "out", Models: []string{"p/model.xml", "q/model.xml"}}
	for _, path := range request.Models {
		write(t, path, `<model namespace="com.aux.type"><messages><message name="M"/></messages></model>`)
	}
	generate(t, request)
	runGo(t, "vet", "./out/com/auxmodel/typemodel", "./out/com/auxmodel/typemodel2")
}
