package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/perf/internal/tools"
)

func installCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install [" + strings.Join(tools.Peers, "|") + "]...",
		Short: "Install the peers that speed compares with",
		Long: `Install the peers that speed compares with, or only those named.

They go in tandem/peers in your cache folder, or where PERF_PEERS says.`,
		ValidArgs: tools.Peers, Args: cobra.OnlyValidArgs,
		RunE: func(command *cobra.Command, peers []string) (failures error) {
			if len(peers) == 0 {
				peers = tools.Peers
			}
			for _, peer := range peers {
				if version, err := tools.Install(command.Context(), peer, command.ErrOrStderr()); err != nil {
					failures = errors.Join(failures, fmt.Errorf("installing %s: %w", peer, err))
				} else {
					fmt.Fprintln(command.OutOrStdout(), peer, version)
				}
			}
			return failures
		},
	}
}
