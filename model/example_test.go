package model_test

import (
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/model"
)

func Example() {
	schema, err := model.Load("../examples/counter/counter.yaml")
	if err != nil {
		log.Fatal(err)
	}
	for _, field := range schema.Message("Add").Fields {
		fmt.Println(field.Name, field.Type)
	}
	// Output:
	// name string
	// amount int64
}
