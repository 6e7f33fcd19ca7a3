// Package nir owns the near-infrared illuminator.
package nir

import (
	"errors"
	"sync"
	"time"

	"limbus/internal/pins"
)

// MaxPulse is the longest that the lamp stays lit, whatever its user does.
const MaxPulse = 10 * time.Second

// ErrPulseLimit means that the lamp has put itself out, and stays out until Off.
var ErrPulseLimit = errors.New("the lamp reached its pulse limit")

// Config is the [lamp] section of the configuration.
type Config struct {
	Pin pins.Pin `toml:"pin"`
}

// Lamp is safe for concurrent use.
type Lamp struct {
	set pins.Output

	mu      sync.Mutex
	cutOff  *time.Timer // nil while off
	expired bool
}

// Open claims the lamp's pin, with the lamp dark.
func Open(c Config, board *pins.Board) (*Lamp, error) {
	set, err := board.Output(c.Pin, false)
	if err != nil {
		return nil, err
	}
	return &Lamp{set: set}, nil
}

// On lights the lamp, and reports whether it was dark.
func (l *Lamp) On() (wasDark bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expired {
		return true, ErrPulseLimit
	}
	if l.cutOff != nil {
		return false, nil
	}
	if err := l.set(true); err != nil {
		return true, err
	}
	l.cutOff = time.AfterFunc(MaxPulse, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.expired = l.cutOff != nil
		_ = l.set(false) // Off tries again, and reports
	})
	return true, nil
}

// Off puts the lamp out.
func (l *Lamp) Off() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cutOff != nil {
		l.cutOff.Stop()
	}
	l.cutOff, l.expired = nil, false
	return l.set(false)
}
