package jsonl_test

import (
	"context"
	"log"

	"github.com/tandem-platform/tandem/runtime/cdc"
	"github.com/tandem-platform/tandem/runtime/cdc/jsonl"
)

// This follows a node's folder, as "tandem cdc" does.
func Example() {
	sink, err := jsonl.Driver().Open("jsonl:changes.jsonl", "")
	if err == nil {
		_, err = cdc.Run(context.Background(), "data/a", sink, cdc.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
