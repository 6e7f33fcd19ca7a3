package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"limbus/internal/fleet"
	"limbus/internal/fleet/operator"
	"limbus/internal/terminal"
)

func init() {
	registerFleet(fleetFlags.unlock, fleetFlags.lockdown, fleetFlags.holdOpen, fleetFlags.release, fleetFlags.diagnostics, fleetFlags.resend, fleetFlags.enroll)
}

// order makes a subcommand that gives an order to the terminals that its arguments and flags select.
func (f fleetFlags) order(order *fleet.Order, short string, report func(*cobra.Command, []operator.Result) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: strings.ReplaceAll(order.Action, "_", "-") + " {ID... | --group NAME | --all}", Short: short, ValidArgsFunction: f.completeTerminal,
	}
	groups, all := groupFlag(cmd), cmd.Flags().Bool("all", false, "every terminal of the site")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if *all == (len(ids)+len(*groups) > 0) {
			return errors.New("name the terminals or their --group, or else give --all")
		}
		if order.For < 0 {
			return errors.New("--for must not be negative")
		}
		return f.withBroker(cmd, "", func(s *operator.Session) error {
			ids, err := s.Select(ids, *groups)
			if err != nil {
				return err
			}
			if err := s.PublishKeys(); err != nil {
				warn(cmd, "%v", err) // the terminals may have them already
			}
			warnIfOverdue(cmd, s.Site)
			return report(cmd, s.Command(cmd.Context(), *order, ids...))
		})
	}
	return cmd
}

func (f fleetFlags) counting(what string) func(*cobra.Command, []operator.Result) error {
	return func(cmd *cobra.Command, results []operator.Result) error {
		return f.printResults(cmd, what, results, true)
	}
}

func (f fleetFlags) unlock() *cobra.Command {
	return f.order(&fleet.Order{Action: fleet.Unlock}, "Unlock doors once, as for a grant", f.counting("unlocked"))
}

func (f fleetFlags) release() *cobra.Command {
	return f.order(&fleet.Order{Action: fleet.Release}, "End a lockdown or a hold open", f.counting("released"))
}

func (f fleetFlags) lockdown() *cobra.Command {
	order := fleet.Order{Action: fleet.Lockdown}
	cmd := f.order(&order, "Admit nobody at doors; exit and fire release still work", f.counting("locked down"))
	cmd.Flags().DurationVar((*time.Duration)(&order.For), "for", 0, "how long, such as 30m (default: until released)")
	return cmd
}

func (f fleetFlags) holdOpen() *cobra.Command {
	order := fleet.Order{Action: fleet.HoldOpen}
	cmd := f.order(&order, "Keep doors unlocked", f.counting("held open"))
	cmd.Flags().DurationVar((*time.Duration)(&order.For), "for", 0, "how long, up to 24h (default 1h)")
	return cmd
}

func (f fleetFlags) resend() *cobra.Command {
	order := fleet.Order{Action: fleet.Resend}
	cmd := f.order(&order, "Have terminals publish old events again, on their resent topics", f.counting("resending"))
	cmd.Flags().Uint64Var(&order.From, "from", 1, "`number` of the first event")
	return cmd
}

func (f fleetFlags) diagnostics() *cobra.Command {
	return f.order(&fleet.Order{Action: fleet.Diagnose}, "Ask terminals for their full state", func(cmd *cobra.Command, results []operator.Result) error {
		for _, r := range results {
			if r.Error == "" && !*f.asJSON {
				text, err := json.MarshalIndent(r.Reply.Diagnostics, "", "  ")
				if printf(cmd, "%s: %s\n", r.Terminal, text); err != nil {
					return err
				}
			}
		}
		return f.printResults(cmd, "answered", results, true)
	})
}

func (f fleetFlags) enroll() *cobra.Command {
	cmd := &cobra.Command{
		Use: "enroll ID NAME", Aliases: []string{"enrol"},
		Short:   "Enrol someone at a terminal's camera, for the whole site",
		Long:    "Start an enrolment at a terminal that was added with --enrols, and wait for it.\nTo enrol from image files, use \"limbus fleet people enroll\".",
		Example: `  limbus fleet enroll reception "Ada Lovelace" --group staff --consent today`,
		Args:    cobra.ExactArgs(2), ValidArgsFunction: f.completeTerminal,
	}
	var request terminal.Enrolment
	details := detailFlags(cmd)
	cmd.Flags().IntVar(&request.Eyes, "eyes", 2, "how many eyes to enrol")
	cmd.Flags().BoolVar(&request.Replace, "replace", false, "forget the eyes enrolled before")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Name, request.Details = args[1], *details
		return f.withSession(cmd, func(s *operator.Session) error {
			warn(cmd, "waiting for %s at %s", args[1], args[0])
			result, done, err := s.Enrol(cmd.Context(), args[0], request)
			if printNotes(cmd, done); result.Terminal == "" {
				return err
			}
			status := f.printResults(cmd, "enrolled", []operator.Result{result}, true)
			return cmp.Or(err, status)
		})
	}
	return cmd
}
