// Add adds to a counter, and prints its new value.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/transport/client"
)

func main() {
	nodes := flag.String("to", ":7401,:7402", "the nodes' addresses")
	flag.Parse()
	log.SetFlags(0)
	amount, err := strconv.ParseInt(flag.Arg(1), 10, 64)
	if err != nil || flag.NArg() != 2 {
		log.Fatal("usage: add [-to ADDR,ADDR] NAME AMOUNT")
	}
	if err := add(*nodes, &counter.Add{Name: flag.Arg(0), Amount: amount, Request: rand.Text()}); err != nil {
		log.Fatal(err)
	}
}

func add(nodes string, request *counter.Add) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()

	adds, err := counter.Adds.Dial(ctx, nodes, client.Options{})
	if err != nil {
		return err
	}
	// Close waits for the ack: from then on, the addition survives a failure.
	if err := errors.Join(adds.Send(ctx, request), adds.Close(ctx)); err != nil {
		return err
	}

	totals, err := counter.Totals.Subscribe(ctx, nodes, client.Options{})
	if err != nil {
		return err
	}
	defer totals.Close()
	for {
		m, err := totals.Next(ctx)
		if err != nil {
			return err
		}
		totals.Ack()
		if total, ok := m.(*counter.Total); ok && total.Request == request.Request {
			fmt.Println(total.Name, "=", total.Value)
			return nil
		}
	}
}
