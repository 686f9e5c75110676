package postgres_test

import (
	"context"
	"log"

	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/postgres"
)

// This follows a node's folder, as "tandem cdc" does.
func Example() {
	sink, err := postgres.Driver().Open("postgres://capture@127.0.0.1/warehouse", "")
	if err == nil {
		_, err = cdc.Run(context.Background(), "data/a", sink, cdc.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
