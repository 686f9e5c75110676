package settings_test

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/settings"
)

// The flag could also come from SHOP_CURRENCY, or from a --config file.
func Example() {
	flags := pflag.NewFlagSet("shop", pflag.ContinueOnError)
	currency := flags.String("currency", "USD", "that of prices")
	err := settings.Parse(flags, []string{"--currency", "EUR"}, "SHOP")
	fmt.Println(*currency, err)
	// Output: EUR <nil>
}
