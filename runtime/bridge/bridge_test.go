package bridge_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tandem-platform/tandem/internal/testapps/till"
	"github.com/tandem-platform/tandem/runtime/app"
	"github.com/tandem-platform/tandem/runtime/bridge"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// The conformance suite, in perf/internal/fabrics, runs the bridge on real brokers.
func TestBadFlagsAreRefusedWithoutTheirPasswords(t *testing.T) {
	driver := fabric.Driver{Scheme: "log", Open: func(fabric.Address) (fabric.Broker, error) { return nil, nil }}
	for flags, want := range map[string]string{
		"--consume log://me:secret@:1/a?type=Peek":                    "--consume: value 1 is not CHANNEL=URL",
		"--publish balances=nats://me:secret@:1/a":                    "it has log://",
		"--consume order=log://me:secret@:1/a":                        "orders",
		"--consume orders=log://me:secret@:1/a?type=Balance":          `no message "Balance"`,
		"--publish balances=log://:1/a?filter=colour%3D1":             "colour",
		"--consume orders=log://:1/a --consume orders=log://:2/a":     "consumed twice",
		"--publish balances=log://:1/a --publish balances=log://:1/b": "group=NAME",
	} {
		args := append(strings.Fields(flags), "--data", t.TempDir(), "--listen", ":0")
		got := fmt.Sprint(app.Run(t.Context(), func() *till.Handlers { return new(till.Handlers) }, args, io.Discard, bridge.New(driver)))
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s: got %s, want %q", flags, got, want)
		}
	}
}
