package codegen_test

import (
	"fmt"
	"log"
	"path/filepath"

	"github.com/tandem-platform/tandem/codegen"
)

// This is what "tandem gen" does. Files.Write would save them.
func Example() {
	files, err := codegen.Generate(codegen.Request{Dir: "../examples/counter"})
	if err != nil {
		log.Fatal(err)
	}
	for path := range files {
		fmt.Println(filepath.Base(path))
	}
	// Unordered output:
	// model.gen.go
	// handlers.gen.go
}
