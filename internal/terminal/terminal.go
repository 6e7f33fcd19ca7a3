// Package terminal is the loop that joins the camera, the recognizer, the
// gallery, the journal and the door.
package terminal

import (
	"context"
	"errors"
	"io"
	"time"

	"limbus/internal/clock"
	"limbus/internal/watch"
)

// retryAfter is the wait after a fault of the camera or the lamp.
const retryAfter = time.Second

// Terminal decides attempts, one at a time. Its methods are safe for concurrent use.
type Terminal struct {
	parts    Parts
	settings watch.Value[Settings]
	state    watch.Value[State]
	sight    watch.Value[Sight]

	// The loop's own.
	resume time.Time // frames before this belong to the last attempt
	unfit  bool      // what is in view has already been recorded as unfit
}

// New returns an idle terminal.
func New(parts Parts, settings Settings) *Terminal {
	t := &Terminal{parts: parts}
	t.settings.Set(settings)
	t.state.Set(State{Phase: Idle})
	return t
}

// Configure replaces the settings, from the next attempt on.
func (t *Terminal) Configure(s Settings) { t.settings.Set(s) }

// Run serves until ctx is done or played frames run out.
func (t *Terminal) Run(ctx context.Context) {
	defer t.show(State{Phase: OutOfService})
	for {
		pause, err := t.turn(ctx)
		if ctx.Err() != nil || errors.Is(err, io.EOF) {
			return
		}
		t.parts.Alarms.Set(AlarmCamera, err)
		if err != nil {
			t.show(State{Phase: OutOfService})
			_ = clock.Sleep(ctx, retryAfter)
			continue
		}
		_ = clock.Sleep(ctx, pause)
		t.show(State{Phase: Idle})
	}
}

// turn is the life of one attempt. It returns how long the result should
// stand, and any error of the camera's.
func (t *Terminal) turn(ctx context.Context) (pause time.Duration, err error) {
	defer t.parts.Optics.Rest()
	first, present, err := t.parts.Optics.Await(ctx, t.resume)
	a := t.begin(first)
	switch {
	case present:
		err = a.recognise(ctx)
	case first.Name != "":
		t.parts.Log.Warn("cannot read an image", "error", err)
		a.reason, err = Unreadable, nil
	default:
		t.unfit = false
		return 0, err
	}
	if a.match.Match {
		err = a.checkLive(ctx)
	}
	if ctx.Err() != nil || !t.worthRecording(a) {
		return 0, err
	}
	t.conclude(a)
	t.resume = a.frame.At.Add(a.Pause.D())
	return a.Pause.D(), err
}

// worthRecording is false for a passer-by, and for something like an eye that
// stays in view and never comes into focus.
func (t *Terminal) worthRecording(a *attempt) bool {
	decided := a.still || a.tries > 0 || a.reason == Fault
	already := t.unfit
	t.unfit = !decided && a.timedOut
	return decided || (t.unfit && !already)
}
