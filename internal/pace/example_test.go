package pace_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
)

func ExampleSleep() {
	ctx, cancel := context.WithCancelCause(context.Background())
	cancel(errors.New("shutting down"))
	fmt.Println(pace.Sleep(ctx, time.Hour))
	// Output: shutting down
}
