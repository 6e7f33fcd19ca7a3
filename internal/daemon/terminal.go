package daemon

import (
	"context"
	"fmt"

	"limbus/capture"
	"limbus/internal/config"
	"limbus/internal/pins"
	"limbus/internal/terminal"
	"limbus/internal/wiegand"
)

func (d *Daemon) openTerminal(_ context.Context, c config.Config) (err error) {
	source := d.options.Source
	if source == nil {
		if source, err = capture.Open(c.Camera); err != nil {
			return fmt.Errorf("camera: %w", err)
		}
	}
	d.onClose(source.Close)
	if d.options.Pins != nil {
		d.board = &d.options.Pins.Board
	} else if d.board = board(source.Kind()); source.Kind() != capture.Camera {
		d.Log.Info("the lamp and the lock are simulated, because the frames are not a camera's", "source", source.Kind())
	}
	if source.Kind() == capture.Camera {
		if err := noteWiring(c); err != nil {
			d.Log.Warn("cannot note the wiring for `limbus safe`", "error", err)
		}
	}
	d.onClose(func() error { d.board.Close(); return nil })

	if err := d.openDoor(c, source.Kind()); err != nil {
		return fmt.Errorf("door: %w", err)
	}
	parts := terminal.Parts{
		Recognizer: d.Recognizer, People: d.Registry, Store: d.Store, Door: d.Door,
		Alarms: d.Alarms, Log: d.Log, ClockTrusted: d.ClockTrusted, Alive: d.alive, Veto: d.fleetVeto,
	}
	if parts.Optics, err = d.openOptics(c, source); err != nil {
		return err
	}
	if parts.Panel, err = wiegand.OpenPanel(c.Wiegand, d.board); err != nil {
		return fmt.Errorf("wiegand: %w", err)
	}
	d.Terminal = terminal.New(parts, d.settings(c))
	garbled := func(bits int) { d.Log.Debug("the card reader sent something that is not a card", "bits", bits) }
	if err := wiegand.Listen(c.Wiegand, d.board, d.Terminal.Swipe, garbled); err != nil {
		return fmt.Errorf("wiegand: %w", err)
	}
	return nil
}

func (d *Daemon) settings(c config.Config) terminal.Settings {
	return terminal.Settings{Config: c.Terminal, Policy: c.Recognition.Policy(), Rules: d.rules.Load()}
}

// board gives real pins to a real camera only: a played picture must never open a door.
func board(kind capture.Kind) *pins.Board {
	if kind == capture.Camera {
		return pins.GPIO()
	}
	return &pins.Simulate().Board
}
