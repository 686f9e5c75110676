// Tandemq is a durable queue server, with streams over HTTP, Kestrel's protocol and
// SQS's. A pair of them fails over with nothing lost.
package main

import (
	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/apps/tandemq/server"
)

func main() {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: "tandemq", Short: "A durable queue server: streams over HTTP, Kestrel and SQS"}
	serve := cli.Delegate("serve --data DIR [--http ADDR] [--kestrel ADDR] [--sqs ADDR] [flags]", "Run a node of the server", server.Run)
	root.AddCommand(serve, replicateCommand(), importCommand(), skipCommand())
	cli.Main(root)
}
