package config

import (
	"errors"
	"io"
	"log/slog"
)

// Log is the [log] section.
type Log struct {
	Level  slog.Level `toml:"level"`
	Format string     `toml:"format"`
}

// Validate checks the section.
func (l Log) Validate() error {
	if l.Format != "text" && l.Format != "json" {
		return errors.New(`format: must be "text" or "json"`)
	}
	return nil
}

// Handler writes records to w in the section's format.
func (l Log) Handler(w io.Writer, level slog.Leveler) slog.Handler {
	options := &slog.HandlerOptions{Level: level}
	if l.Format == "json" {
		return slog.NewJSONHandler(w, options)
	}
	return slog.NewTextHandler(w, options)
}
