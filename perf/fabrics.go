package main

import "github.com/spf13/cobra"

func fabricsCommand() *cobra.Command { return &cobra.Command{Use: "fabrics", Hidden: true} }
