package main

import "github.com/spf13/cobra"

func cdcCommand() *cobra.Command { return &cobra.Command{Use: "cdc", Hidden: true} }
