package sqlite_test

import (
	"context"
	"log"

	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/sqlite"
)

// This follows a node's folder, as "tandem cdc" does.
func Example() {
	sink, err := sqlite.Driver().Open("sqlite:warehouse.db", "")
	if err == nil {
		_, err = cdc.Run(context.Background(), "data/a", sink, cdc.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
