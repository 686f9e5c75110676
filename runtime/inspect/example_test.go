package inspect_test

import (
	"context"
	"log"
	"os"

	"github.com/tandem-platform/tandem/runtime/inspect"
)

func Example() {
	folder := inspect.Folder{Dir: "data/a"}
	if err := folder.Verify(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}
