// Typecheck checks that the module would build for each system that is named.
// It reads source, which takes a tenth of the time of compiling every dependency for each.
package main

import (
	"fmt"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, system := range os.Args[1:] {
		config := packages.Config{Mode: packages.LoadAllSyntax, Env: append(os.Environ(), "GOOS="+system)}
		loaded, err := packages.Load(&config, "./...")
		if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
			fmt.Fprintln(os.Stderr, "it does not build for", system, err)
			os.Exit(1)
		}
	}
}
