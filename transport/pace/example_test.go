package pace_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/transport/pace"
)

func ExampleBackoff() {
	backoff := pace.Backoff{First: time.Second, Longest: 3 * time.Second}
	fmt.Println(backoff.Next(), backoff.Next(), backoff.Next(), backoff.Next())
	backoff.Reset()
	fmt.Println(backoff.Next())
	// Output:
	// 1s 2s 3s 3s
	// 1s
}

func ExampleSleep() {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(errors.New("shutting down"))
	fmt.Println(pace.Sleep(ctx, time.Hour))
	// Output: shutting down
}
