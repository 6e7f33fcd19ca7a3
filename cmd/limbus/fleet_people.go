package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"limbus/internal/fleet/operator"
	"limbus/store"
)

func init() { registerFleet(fleetFlags.people) }

// people gives the commands for one terminal's people the site's data folder, and publishes what they change.
func (f fleetFlags) people() *cobra.Command {
	cmd := newPeopleCommand()
	cmd.Short = "Enrol, list, change and remove the people known at the site's doors"
	enroll := newEnrollCommand()
	enroll.Use = "enroll {NAME IMAGE... | --manifest FILE}"
	enroll.Long = "Enrol people from image files, as \"limbus enroll\" does, and tell the doors.\nThe images stay on this machine."
	for _, live := range []string{"live", "eyes"} { // "fleet enroll" uses a terminal's camera
		cobra.CheckErr(enroll.Flags().MarkHidden(live))
	}
	cmd.AddCommand(enroll, newImportCommand())
	for _, c := range append(cmd.Commands(), cmd) {
		if data := c.PersistentFlags().Lookup("data"); data != nil {
			data.Hidden = true
		}
	}
	for _, sub := range cmd.Commands() {
		local := sub.RunE
		sub.ValidArgsFunction, sub.Example = nil, ""
		sub.RunE = func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("data") {
				return errors.New("the site's people are in its own folder: use --fleet, not --data")
			}
			*f.asJSON, _ = cmd.Flags().GetBool("json") // the wrapped command has a flag of its own
			site, err := f.open(cmd)
			if err != nil {
				return err
			}
			if cmd.Name() == "remove" {
				return f.removePeople(cmd, site, args)
			}
			if err := cmd.Flags().Set("data", site.PeopleDir()); err != nil {
				return err
			}
			return f.onSitePeople(cmd, func() error { return local(cmd, args) })
		}
	}
	return cmd
}

func (f fleetFlags) onSitePeople(cmd *cobra.Command, local func() error) error {
	// Those enrolled at terminals join the site's people first, so that the command finds them.
	err := f.withSession(cmd, func(s *operator.Session) error {
		if offered, err := s.Offered(""); err != nil || !offered {
			return err
		}
		done, err := s.PublishPeople(cmd.Context(), operator.PeopleOptions{})
		printNotes(cmd, done)
		return err
	})
	if err != nil {
		warn(cmd, "people enrolled at terminals since the last sync are left out: %v", err)
	}
	status := local()
	if slices.Contains([]string{"list", "show", "export"}, cmd.Name()) {
		return status
	}
	err = f.withBroker(cmd, "", func(s *operator.Session) error {
		done, err := s.PublishPeople(cmd.Context(), operator.PeopleOptions{})
		status = f.confirmPublished(cmd, s, done, status)
		return err
	})
	if _, said := errors.AsType[exitStatus](status); status != nil && !said {
		return errors.Join(status, err)
	}
	return cmp.Or(unpublished(err), status)
}

// removePeople opens the site's people once and loads no gallery, since a removal is urgent.
func (f fleetFlags) removePeople(cmd *cobra.Command, site *operator.Site, names []string) (status error) {
	removed := false
	remove := func(people *store.Store) error {
		removed = true
		for _, name := range names {
			person, found := people.Person(name)
			if !found {
				warn(cmd, "%q: %v", name, store.ErrNotFound)
				status = errFailed
			} else if err := people.Remove(operator.WhoAmI(), person.ID); err != nil {
				return err
			} else if err := printRemoved(cmd, person, *f.asJSON); err != nil {
				return err
			}
		}
		return nil
	}
	err := f.withSession(cmd, func(s *operator.Session) error {
		done, err := s.PublishPeople(cmd.Context(), operator.PeopleOptions{Change: remove})
		status = f.confirmPublished(cmd, s, done, status)
		return err
	})
	if !removed {
		if err := site.ChangePeople(cmd.Context(), remove); err != nil {
			return err
		}
	}
	return cmp.Or(unpublished(err), status)
}

// confirmPublished tells how a new list was received, and returns the status to go on with.
func (f fleetFlags) confirmPublished(cmd *cobra.Command, s *operator.Session, done operator.Publication, status error) error {
	if printNotes(cmd, done); !done.Fresh {
		return status
	}
	return cmp.Or(status, f.confirmPeople(cmd, s, "in force"))
}

// confirmPeople waits for the terminals to have the site's last list.
func (f fleetFlags) confirmPeople(cmd *cobra.Command, s *operator.Session, what string) error {
	results, err := s.ConfirmPeople(cmd.Context())
	if err != nil {
		return err
	}
	return f.printResults(cmd, what, results, false)
}
