// Package door drives the lock.
package door

import (
	"log/slog"
	"sync"
	"time"

	"limbus/internal/clock"
	"limbus/internal/pins"
)

// Config is the [door] section of the configuration.
type Config struct {
	Relay      pins.Pin       `toml:"relay"`
	UnlockTime clock.Duration `toml:"unlock_time"`
}

// DefaultConfig has no relay.
func DefaultConfig() Config { return Config{UnlockTime: clock.Duration(5 * time.Second)} }

// Door is safe for concurrent use.
type Door struct {
	config Config
	relay  pins.Output

	mu     sync.Mutex
	relock *time.Timer
}

// Open claims the relay's pin, with the door locked.
func Open(c Config, board *pins.Board) (*Door, error) {
	relay, err := board.Output(c.Relay, false)
	if err != nil {
		return nil, err
	}
	d := &Door{config: c, relay: relay}
	d.relock = time.AfterFunc(0, func() {
		if err := relay(false); err != nil {
			slog.Error("the door did not lock", "error", err)
		}
	})
	return d, nil
}

// Grant unlocks the door for the unlock time.
func (d *Door) Grant() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.relock.Reset(d.config.UnlockTime.D())
	return d.relay(true)
}

// Close locks the door.
func (d *Door) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.relock.Stop()
	return d.relay(false)
}
