package main

import (
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"limbus/internal/console"
)

func init() { register(newConsoleCommand) }

// consoleFlags are shared by the subcommands of console.
type consoleFlags struct {
	dir    *string
	asJSON *bool
}

func newConsoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Show where the web console is, and who may sign in to it",
		Long: `The running terminal serves a console for operators and a kiosk page for the door.
There is no default password: "limbus console invite" prints a link that sets one.`,
		Args: cobra.NoArgs,
	}
	f := consoleFlags{dataFlag(cmd), jsonFlag(cmd)}
	cmd.RunE = f.status
	cmd.AddCommand(f.invite(), f.remove(), f.kiosk())
	return cmd
}

func (f consoleFlags) call(cmd *cobra.Command, method, path string, out any) error {
	return callDaemon(cmd, *f.dir, method, "/v1/console"+path, nil, out)
}

func (f consoleFlags) status(cmd *cobra.Command, _ []string) error {
	var status console.Status
	if err := f.call(cmd, http.MethodGet, "", &status); err != nil {
		return err
	}
	if *f.asJSON {
		return printJSON(cmd, status)
	}
	if status.Error != "" {
		return errors.New(status.Error)
	}
	printf(cmd, "The console is at %s\n", status.URL)
	for _, o := range status.Operators {
		printf(cmd, "  %s (password set %s)\n", o.Name, o.PasswordSet.Local().Format(time.DateOnly))
	}
	if len(status.Operators) == 0 {
		printf(cmd, "Nobody can sign in yet. To begin, run: limbus console invite NAME\n")
	}
	return nil
}

func printLink(cmd *cobra.Command, link console.Link, asJSON bool) error {
	if asJSON {
		return printJSON(cmd, link)
	}
	printf(cmd, "%s\n", link.URL)
	return nil
}

func (f consoleFlags) invite() *cobra.Command {
	return &cobra.Command{
		Use:   "invite [NAME]",
		Short: "Print a one-time link with which an operator chooses a password",
		Long:  `Adds an operator, or lets one who has lost their password choose another. NAME is "admin" if left out.`,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "admin")[0]
			var link console.Link
			if err := f.call(cmd, http.MethodPost, "/operators?name="+url.QueryEscape(name), &link); err != nil {
				return err
			}
			warn(cmd, "%s can open this link once, in the next %.0f minutes, to choose a password", name, console.TokenLife.Minutes())
			return printLink(cmd, link, *f.asJSON)
		},
	}
}

func (f consoleFlags) remove() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Take away an operator's access, and sign them out",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.call(cmd, http.MethodDelete, "/operators?name="+url.QueryEscape(args[0]), nil); err != nil {
				return err
			}
			if *f.asJSON {
				return printJSON(cmd, map[string]string{"removed": args[0]})
			}
			printf(cmd, "%s can no longer sign in\n", args[0])
			return nil
		},
	}
}

func (f consoleFlags) kiosk() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kiosk",
		Short: "Print the address for the screen at the door",
		Long:  "The address holds a key that shows the live view and can change nothing. Keep it secret.",
		Args:  cobra.NoArgs,
	}
	renew := cmd.Flags().Bool("renew", false, "make a new key, and cut off every screen that has the old one")
	asPage := cmd.Flags().Bool("html", false, "print a page that opens the address, to keep the key out of the browser's command line")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var link console.Link
		if err := f.call(cmd, http.MethodPost, fmt.Sprintf("/kiosk?renew=%t", *renew), &link); err != nil {
			return err
		}
		if !*asPage {
			return printLink(cmd, link, *f.asJSON)
		}
		printf(cmd, `<!doctype html><meta name="color-scheme" content="dark"><meta http-equiv="refresh" content="0; url=%s">`+"\n", html.EscapeString(link.URL))
		return nil
	}
	return cmd
}
