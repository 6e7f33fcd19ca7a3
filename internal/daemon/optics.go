package daemon

import (
	"fmt"

	"limbus/capture"
	"limbus/internal/config"
	"limbus/internal/optics"
	"limbus/internal/terminal"
	"limbus/nir"
)

func (d *Daemon) openOptics(c config.Config, source capture.Source) (terminal.Optics, error) {
	lamp, err := nir.Open(c.Lamp, d.board)
	if err != nil {
		return nil, fmt.Errorf("lamp: %w", err)
	}
	d.onClose(lamp.Off)
	return optics.New(source, lamp), nil
}
