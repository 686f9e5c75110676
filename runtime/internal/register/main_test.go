package register_test

import (
	"context"
	"log"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/examples/counter"
	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/runtime/witness"
)

// TestMain lets this program be the witness service and the nodes too, which spares linking them.
func TestMain(m *testing.M) {
	switch args := slices.Concat(os.Args[1:], []string{""}); args[0] {
	case "witness":
		log.Fatal(witness.Serve(context.Background(), args[1], args[2], nil, slog.New(slog.DiscardHandler)))
	case "node":
		os.Args = os.Args[1:]
		app.Main(func() *counter.Handlers { return new(counter.Handlers) })
	default:
		m.Run()
	}
}

var must = testkit.Must

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want %q", err, words)
	}
}

func value(epoch uint64, primary string) register.Value {
	return register.Value{Cluster: "c", Origin: "o", Epoch: epoch, Primary: register.Member{Folder: primary, Incarnation: "i"}}
}
