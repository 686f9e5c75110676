package backup_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/runtime/backup"
)

// The node may be running.
func Example() {
	summary, err := backup.Create(context.Background(), "shop.backup", "data/a", "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", summary)
}
