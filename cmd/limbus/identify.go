package main

import (
	"github.com/spf13/cobra"

	"limbus/internal/api"
	"limbus/internal/people"
)

func init() { register(newIdentifyCommand) }

const matchStatusHelp = `It never opens a door, and applies no access rules or liveness checks.

Exit status: 0 if every image matched, 1 if not, 2 if a file could not be read.`

func newIdentifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "identify IMAGE...",
		Short:   "Say whose eye each image shows",
		Long:    "Search everyone enrolled for the eye in each image.\n" + matchStatusHelp,
		Example: "  limbus identify --json visitor.png",
		Args:    cobra.MinimumNArgs(1),
	}
	dir, asJSON := dataFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return matchAll(cmd, *dir, "", args, *asJSON) }
	return cmd
}

// matchAll prints a verdict on each image, and returns the exit status.
func matchAll(cmd *cobra.Command, dir, claim string, paths []string, asJSON bool) error {
	bar, status := newProgress(cmd, len(paths), "matching"), exitStatus(0)
	defer bar.Done()
	err := withStore(cmd, dir, func(client *api.Client) error {
		return client.Identify(cmd.Context(), claim, paths, func(v people.Verdict) error {
			bar.Clear()
			defer bar.Step()
			if v.Reason == people.Unreadable {
				status = errFailed
				warn(cmd, "%s: %s", v.Image, v.Message)
			} else if v.Decision != people.Matched {
				status = max(status, errNegative)
			}
			if asJSON {
				return printJSON(cmd, v)
			}
			printVerdict(cmd, v)
			return nil
		})
	})
	if err == nil && status != 0 {
		return status
	}
	return err
}

func printVerdict(cmd *cobra.Command, v people.Verdict) {
	switch {
	case v.Decision == people.Matched:
		printf(cmd, "%s: %s (score %.1f, needs %.1f)\n", v.Image, v.Person, v.Score, v.Threshold)
	case v.Reason == people.Unknown:
		printf(cmd, "%s: no match (score %.1f, needs %.1f)\n", v.Image, v.Score, v.Threshold)
	case v.Decision == people.Unmatched:
		printf(cmd, "%s: no match: %s\n", v.Image, v.Message)
	case v.Reason != people.Unreadable:
		printf(cmd, "%s: rejected: %s\n", v.Image, v.Message)
	}
}
