package daemon

import (
	"context"
	"fmt"

	"limbus/capture"
	"limbus/internal/config"
	"limbus/internal/door"
	"limbus/internal/optics"
	"limbus/internal/pins"
	"limbus/internal/terminal"
	"limbus/nir"
)

func (d *Daemon) openTerminal(_ context.Context, c config.Config) (err error) {
	source := d.options.Source
	if source == nil {
		if source, err = capture.Open(c.Camera); err != nil {
			return fmt.Errorf("camera: %w", err)
		}
	}
	d.onClose(source.Close)

	board := d.board(source.Kind())
	d.onClose(func() error { board.Close(); return nil })
	lamp, err := nir.Open(c.Lamp, board)
	if err != nil {
		return fmt.Errorf("lamp: %w", err)
	}
	d.onClose(lamp.Off)
	if d.Door, err = door.Open(c.Door, board); err != nil {
		return fmt.Errorf("door: %w", err)
	}
	d.onClose(d.Door.Close)

	d.Terminal = terminal.New(terminal.Parts{
		Optics: optics.New(source, lamp), Recognizer: d.Recognizer, People: d.Registry,
		Store: d.Store, Door: d.Door, Alarms: d.Alarms, Log: d.Log,
	}, terminal.Settings{Config: c.Terminal, Policy: c.Recognition.Policy()})
	return nil
}

// board gives real pins to a real camera only: a played picture must never open a door.
func (d *Daemon) board(kind capture.Kind) *pins.Board {
	switch {
	case d.options.Pins != nil:
		return &d.options.Pins.Board
	case kind == capture.Camera:
		return pins.GPIO()
	}
	d.Log.Info("the lamp and the lock are simulated, because the frames are not a camera's", "source", kind)
	return &pins.Simulate().Board
}
