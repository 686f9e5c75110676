package jsonform_test

import (
	"fmt"
	"log"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
)

func Example() {
	schema, err := model.Load("../../examples/counter/counter.yaml")
	if err != nil {
		log.Fatal(err)
	}
	codec, add := jsonform.New(schema), jsonform.Message("Add")
	payload, err := codec.FromJSON(add, []byte(`{"amount": 2, "name": "apples"}`))
	if err != nil {
		log.Fatal(err)
	}
	text, err := codec.AppendJSON(nil, add, payload)
	fmt.Println(string(text), err)
	// Output: {"name":"apples","amount":2} <nil>
}
