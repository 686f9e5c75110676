package apptest_test

import (
	"testing"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/runtime/apptest"
)

func Example() {
	var t *testing.T // that of your test
	a := apptest.New(t, func() *counter.Handlers { return new(counter.Handlers) })
	adds := apptest.On(a, counter.Adds)
	if err := adds.Send(&counter.Add{Name: "apples", Amount: 2}); err != nil {
		t.Fatal(err)
	}
	a.Failover()
	var total counter.Total
	if err := adds.Call(&counter.Add{Name: "apples", Amount: 3}, &total); err != nil || total.Value != 5 {
		t.Fatal(total, err)
	}
}
