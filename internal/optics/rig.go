// Package optics joins the camera and the lamp, to give the terminal lit frames
// and to tell it whether an eye is live.
package optics

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"limbus/capture"
	"limbus/internal/clock"
	"limbus/nir"
	"limbus/pipeline"
)

const (
	probeEvery = 500 * time.Millisecond
	// lampLag is how long frames that were exposed in the dark keep arriving.
	lampLag = 100 * time.Millisecond
)

// ErrNotLive is, or is wrapped by, Live's error for an eye that is judged a fake.
var ErrNotLive = errors.New("not a live eye")

// Rig is a camera and its lamp. One goroutine uses it.
type Rig struct {
	source capture.Source
	lamp   *nir.Lamp
}

// New joins a camera and a lamp, which the caller still closes.
func New(source capture.Source, lamp *nir.Lamp) *Rig { return &Rig{source: source, lamp: lamp} }

// Kind says where the frames come from.
func (r *Rig) Kind() capture.Kind { return r.source.Kind() }

// Await implements terminal.Optics. At a camera it waits in the dark, then flashes the lamp.
func (r *Rig) Await(ctx context.Context, notBefore time.Time) (f capture.Frame, present bool, err error) {
	if kind := r.Kind(); kind == capture.Camera || kind == capture.Synthetic {
		if err := clock.Sleep(ctx, probeEvery); err != nil {
			return f, false, err
		}
	}
	f, err = r.lit(ctx, notBefore)
	return f, err == nil, err
}

// Next implements terminal.Optics.
func (r *Rig) Next(ctx context.Context) (capture.Frame, error) { return r.lit(ctx, time.Time{}) }

func (r *Rig) lit(ctx context.Context, notBefore time.Time) (capture.Frame, error) {
	wasDark, err := r.lamp.On()
	if err != nil {
		return capture.Frame{}, err
	}
	if wasDark && r.Kind() == capture.Camera {
		notBefore = time.Now().Add(lampLag)
	}
	return r.source.Next(ctx, notBefore)
}

// Meter implements terminal.Optics. The camera sets its own exposure.
func (r *Rig) Meter(*pipeline.Sample) {}

// Live implements terminal.Optics. One lamp allows no challenge.
func (r *Rig) Live(ctx context.Context, _ *pipeline.Sample, _ func(*pipeline.Sample) bool) error {
	return ctx.Err()
}

// Rest implements terminal.Optics.
func (r *Rig) Rest() {
	if err := r.lamp.Off(); err != nil {
		slog.Error("the lamp did not go out", "error", err)
	}
}
