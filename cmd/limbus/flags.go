package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"
)

const defaultDataDir = "/var/lib/limbus"

// dataFlag adds --data to a command and its subcommands.
func dataFlag(cmd *cobra.Command) *string {
	dir := cmd.PersistentFlags().String("data", cmp.Or(os.Getenv("LIMBUS_DATA"), defaultDataDir),
		"`folder` that holds the people and the journal (or set LIMBUS_DATA)")
	cobra.CheckErr(cmd.MarkPersistentFlagDirname("data"))
	return dir
}

// jsonFlag adds --json to a command and its subcommands.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.PersistentFlags().Bool("json", false, "print JSON, one value a line")
}
