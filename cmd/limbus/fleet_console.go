package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"limbus/internal/console"
	"limbus/internal/console/fleetapi"
)

func init() { registerFleet(fleetFlags.console) }

func (f fleetFlags) console() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Watch and command the terminals in a browser",
		Long: `Serve the console on this machine's loopback until interrupted. The link that it
prints signs one browser in; for another link, run it again.`,
		Args: cobra.NoArgs,
	}
	port := cmd.Flags().Uint16("port", 0, "`port` on loopback (default: any free one)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		site, err := f.open(cmd)
		if err != nil {
			return err
		}
		routes, c := fleetapi.New(site, *f.patience), console.DefaultConfig()
		c.Listen = fmt.Sprintf("127.0.0.1:%d", *port)
		server := console.New(console.Options{Config: c, API: routes.Mux})
		server.Allow(routes.Patterns()...)
		listener, err := server.Listen(cmd.Context())
		if err != nil {
			return err
		}
		defer listener.Close() //nolint:errcheck // Serve closes it first
		link, err := server.Pass(site.Name())
		if err == nil {
			warn(cmd, "open this link to sign in; Ctrl-C stops the console")
			err = printLink(cmd, link, *f.asJSON)
		}
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(cmd.Context())
		group.Go(func() error { return server.Serve(ctx, listener) })
		group.Go(func() error { return routes.Run(ctx, func(notice string) { warn(cmd, "%s", printable(notice)) }) })
		return group.Wait()
	}
	return cmd
}
