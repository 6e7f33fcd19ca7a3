// Package demo runs a real terminal on synthetic eyes, against a broker of its own.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"limbus/capture"
	"limbus/internal/clock"
	"limbus/internal/config"
	"limbus/internal/daemon"
	"limbus/internal/mosquitto"
)

// Options adjust the demo.
type Options struct {
	Out io.Writer
	// Loop keeps visitors coming until the context ends.
	Loop bool
}

// A show is one run of the demo.
type show struct {
	Options
	stage  *capture.Stage
	daemon *daemon.Daemon
	heard  *mosquitto.Watcher
}

// Run enrols the cast and has them visit. It fails if a visitor is wrongly
// granted or denied, and leaves nothing behind.
func Run(ctx context.Context, o Options) (err error) {
	s := &show{Options: o, stage: capture.NewStage()}
	dir, err := os.MkdirTemp("", "limbus-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	broker, err := mosquitto.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, broker.Close()) }()
	if s.heard, err = broker.Watch(context.WithoutCancel(ctx), "limbus/#"); err != nil {
		return err
	}
	defer s.heard.Close()

	s.daemon, err = daemon.Open(ctx, settings(dir, broker.URL()), daemon.Options{Source: s.stage, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.daemon.Close()) }()

	s.say("This is the real daemon, with a synthetic camera and a simulated lamp and lock.")
	s.say("To listen in: mosquitto_sub -h 127.0.0.1 -p %d -v -t 'limbus/#'\n", broker.Port())
	if err := s.enrol(); err != nil {
		return err
	}
	return s.perform(ctx)
}

func settings(dir, broker string) config.Config {
	c := config.Default()
	c.DataDir, c.MQTT.Broker = dir, broker
	c.Terminal.Site, c.Terminal.ID = "demo", "front-door"
	c.Terminal.Pause = clock.Duration(time.Second)
	c.Camera.Source = string(capture.Synthetic)
	return c
}

// perform runs the daemon for as long as visitors come.
func (s *show) perform(ctx context.Context) error {
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		stopped <- s.daemon.Run(running)
		stop()
	}()
	s.say("\nThe terminal starts.")
	err := s.receive(running)
	stop()
	if err := <-stopped; err != nil {
		return err
	}
	if ctx.Err() != nil && s.Loop {
		err = nil
	}
	if err != nil {
		return err
	}
	s.say("\nThe terminal stops.")
	_, err = s.relay(context.WithoutCancel(ctx), isOffline)
	return err
}

func (s *show) say(format string, args ...any) { fmt.Fprintf(s.Out, format+"\n", args...) }
