package main

import "github.com/spf13/cobra"

func securityCommands() []*cobra.Command { return nil }
