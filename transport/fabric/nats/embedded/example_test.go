package embedded_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/transport/fabric/nats/embedded"
)

func Example() {
	server, err := embedded.Start(context.Background(), "data/nats", ":0")
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	fmt.Println("--publish orders=" + server.URL("orders"))
}
