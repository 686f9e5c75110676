// Node runs one node of the wallet. BANK_URL names its bank.
package main

import (
	"cmp"
	"os"

	"github.com/tandem-platform/tandem/examples/wallet"
	"github.com/tandem-platform/tandem/runtime/app"
)

func main() {
	bank := cmp.Or(os.Getenv("BANK_URL"), "http://127.0.0.1:7600")
	app.Main(func() app.Handlers { return wallet.New(bank) })
}
