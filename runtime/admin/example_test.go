package admin_test

import (
	"context"
	"log"

	"github.com/tandem-platform/tandem/runtime/admin"
)

// This has the backup take over, if a node is the primary of a pair that is in sync.
func Example() {
	ctx, node := context.Background(), admin.Node{Address: "127.0.0.1:7410"}
	status, err := node.Status(ctx)
	if err == nil && status.Role == admin.Primary && status.Paired {
		err = node.Switchover(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
}
