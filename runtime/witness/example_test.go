package witness_test

import (
	"context"
	"log"
	"log/slog"

	"github.com/tandem-platform/tandem/runtime/witness"
)

// This is "tandem witness", on loopback.
func Example() {
	log.Fatal(witness.Serve(context.Background(), "data/witness", ":7390", nil, slog.Default()))
}
