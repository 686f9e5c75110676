// Serve runs the flaky bank, where the wallet looks for it by default.
package main

import (
	"log"
	"net/http"

	"github.com/tandem-platform/tandem/examples/wallet/flakybank"
)

func main() { log.Fatal(http.ListenAndServe("127.0.0.1:7600", flakybank.New())) }
