package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/transport/client"
)

// Generated code gives each channel typed forms of Dial, Connect and Subscribe.
func Example() {
	ctx := context.Background()
	adds, err := counter.Adds.Connect(ctx, ":7401,:7402", client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer adds.Close()
	total, err := adds.WithKey("delivery-17").Add(ctx, &counter.Add{Name: "apples", Amount: 2})
	fmt.Println(total, err)
}
