package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func init() { register(newVerifyCommand) }

func newVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "verify NAME IMAGE...",
		Short:   "Check that each image shows one given person",
		Long:    "Compare the eye in each image with one person's eyes.\n" + matchStatusHelp,
		Example: `  limbus verify "Ada Lovelace" visitor.png`,
		Args:    cobra.MinimumNArgs(2),
	}
	dir, asJSON := dataFlag(cmd), jsonFlag(cmd)
	cmd.ValidArgsFunction = completeName(dir)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "" { // it would mean anyone
			return errors.New("the name is empty")
		}
		return matchAll(cmd, *dir, args[0], args[1:], *asJSON)
	}
	return cmd
}
