package app_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/internal/testapps/ledger"
	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/runtime/app"
)

var errNoColour, errLed = errors.New("--colour is required"), errors.New("it has led")

// painter stops its node as soon as that leads.
type painter struct {
	colour string
	self   app.Self
	epochs []uint64
}

func (p *painter) AddFlags(flags *pflag.FlagSet) { flags.StringVar(&p.colour, "colour", "", "") }

func (p *painter) Check(*model.Schema) error {
	if p.colour == "" {
		return errNoColour
	}
	return nil
}

func (p *painter) Run(ctx context.Context, self app.Self) error {
	p.self = self
	return self.WhileLeading(ctx, func(_ context.Context, epoch uint64) error {
		p.epochs = append(p.epochs, epoch)
		return errLed
	})
}

func TestAnExtensionHasFlagsAndRunsInRisingEpochs(t *testing.T) {
	p, dir := new(painter), filepath.Join(t.TempDir(), "data")
	expect := func(want error) {
		t.Helper()
		if err := app.Run(t.Context(), ledger.NewKeeper, []string{"--data", dir, "--listen", ":0"}, io.Discard, p); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	expect(errNoColour)
	if _, err := os.Stat(dir); err == nil {
		t.Error("a refused node made its folder")
	}
	t.Setenv("TANDEM_COLOUR", "red")
	expect(errLed)
	expect(errLed)
	if len(p.epochs) != 2 || p.epochs[0] == 0 || p.epochs[1] <= p.epochs[0] {
		t.Errorf("it led in epochs %v", p.epochs)
	}
	if p.self.Dir != dir || p.self.Pair != "ledger" || p.self.Address != p.self.Addresses {
		t.Errorf("it was told %+v", p.self)
	}
}
