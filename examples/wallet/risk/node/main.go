// Node runs one node of the risk app.
package main

import (
	"github.com/tandem-platform/tandem/examples/wallet/risk"
	"github.com/tandem-platform/tandem/runtime/app"
)

func main() { app.Main(risk.New) }
