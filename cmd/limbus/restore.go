package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"limbus/internal/api"
	"limbus/internal/people"
)

func init() { register(newRestoreCommand) }

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Merge a backup into this or another terminal",
		Long: `Add a backup's people, removals and settings to a terminal. Nothing newer is overwritten,
and nobody removed there comes back. The events are restored too if the terminal has
none of its own, so restore before its first start. It is safe to interrupt and repeat.

Exit status: 1 if someone was left out because their name or card is someone else's.`,
		Args: cobra.ExactArgs(1),
	}
	dir, asJSON, readKey := dataFlag(cmd), jsonFlag(cmd), recoveryKeyFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		backup, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer backup.Close() //nolint:errcheck // only read
		key, err := readKey()
		if err != nil {
			return err
		}
		return withNewStore(cmd, *dir, func(client *api.Client) error {
			announce(cmd, "restoring")
			restored, err := client.Restore(cmd.Context(), backup, key)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return printRestored(cmd, restored, *asJSON)
		})
	}
	return cmd
}

func printRestored(cmd *cobra.Command, r people.Restored, asJSON bool) (status error) {
	for _, why := range r.Refused {
		warn(cmd, "not restored: %s", why)
		status = errNegative
	}
	if asJSON {
		if err := printJSON(cmd, r); err != nil {
			return err
		}
		return status
	}
	printf(cmd, "restored %s, %s and %s\n", count(r.People, "person", "people"), count(r.Settings, "setting", "settings"), count(r.Events, "event", "events"))
	if r.Current+r.Removed > 0 {
		printf(cmd, "left out: %d already here, %d removed since\n", r.Current, r.Removed)
	}
	if r.SkippedEvents > 0 {
		printf(cmd, "left out: %s, since this terminal has its own journal\n", count(r.SkippedEvents, "event", "events"))
	}
	return status
}
