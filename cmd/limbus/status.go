package main

import (
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"limbus/internal/daemon"
)

func init() { register(newStatusCommand) }

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the running terminal's state, door and alarms",
		Long: `Show the running terminal's state, door and alarms.

Exit status: 0 with no alarms, 1 with any, 2 if no daemon answers.`,
		Args: cobra.NoArgs,
	}
	dir, asJSON := dataFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var s daemon.Status
		if err := callDaemon(cmd, *dir, http.MethodGet, "/v1/status", nil, &s); err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd, s)
		} else {
			printStatus(cmd, s)
		}
		if err == nil && len(s.Alarms) > 0 {
			return errNegative
		}
		return err
	}
	return cmd
}

func printStatus(cmd *cobra.Command, s daemon.Status) {
	trust := "trusted"
	if !s.ClockTrusted {
		trust = "not trusted"
	}
	printf(cmd, "terminal  %s/%s, %s, mode %s\n", s.Site, s.ID, strings.ReplaceAll(string(s.Terminal.Phase), "_", " "), s.Mode)
	printf(cmd, "version   %s, up %v\n", s.Version, s.Time.Sub(s.Started).Round(time.Second))
	printf(cmd, "door      %s\n", describeDoor(s.Door))
	printf(cmd, "people    %d\n", s.People)
	printf(cmd, "clock     %s, %s\n", s.Time.Format(time.DateTime+" -07:00"), trust)
	for _, a := range s.Alarms {
		printf(cmd, "alarm     %s: %s\n", a.Code, a.Message)
	}
}
