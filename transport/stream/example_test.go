package stream_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/transport/stream"
)

func ExampleProducer() {
	ctx := context.Background()
	server, err := stream.New(":8081,:8082", stream.Options{})
	if err != nil {
		log.Fatal(err)
	}
	producer, err := server.Producer(ctx, "events", "till-7")
	if err != nil {
		log.Fatal(err)
	}
	var batch stream.Batch
	if err := batch.Add(stream.NewEnvelope("text/plain"), []byte("opened")); err != nil {
		log.Fatal(err)
	}
	fmt.Println(producer.Append(ctx, &batch))
}

func ExampleReader() {
	server, err := stream.New(":8081,:8082", stream.Options{})
	if err != nil {
		log.Fatal(err)
	}
	reader := server.Read("events", stream.Range{Follow: true})
	defer reader.Close()
	for {
		record, err := reader.Next(context.Background())
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%d: %s\n", record.Sequence, record.Body)
	}
}
