package optics

import (
	"context"
	secure "crypto/rand"
	"errors"
	"math/rand/v2"
	"time"

	"limbus/capture"
	"limbus/internal/clock"
	"limbus/internal/liveness"
	"limbus/nir"
	"limbus/pipeline"
	"limbus/pipeline/eye"
	"limbus/pipeline/quality"
)

// Live returns nil if the eye that matched is a living one, and an ErrNotLive if
// not. same reports whether a sample from another frame shows that iris too.
// Played frames cannot answer the lamp, and get the single-frame check alone.
func (r *Rig) Live(ctx context.Context, matched *pipeline.Sample, same func(*pipeline.Sample) bool) error {
	if r.Liveness.Prints && liveness.Measure(matched.Image, matched.Eye).Printed() {
		return liveness.ErrPrinted
	}
	if r.camera == nil || !r.Liveness.Challenge {
		return ctx.Err()
	}
	if err := clock.Sleep(ctx, time.Until(r.meter.changed.Add(settling))); err != nil {
		return err
	}
	var seed [32]byte
	_, _ = secure.Read(seed[:]) // never fails
	random := rand.New(rand.NewChaCha8(seed))
	err := r.challenge(ctx, liveness.Draw(r.Lamp.Config(), random), matched, same)
	if errors.Is(err, liveness.ErrLostSight) {
		err = r.challenge(ctx, liveness.Draw(r.Lamp.Config(), random), matched, same)
	}
	return err
}

// trial is a challenge under way.
type trial struct {
	*Rig
	liveness.Response
	same   func(*pipeline.Sample) bool
	unread bool // the last answer's eye has not been looked for
}

func (r *Rig) challenge(ctx context.Context, lights liveness.Challenge, matched *pipeline.Sample, same func(*pipeline.Sample) bool) error {
	if len(lights) == 0 {
		return ctx.Err()
	}
	t := &trial{Rig: r, Response: liveness.Response{Matched: matched.Eye}, same: same}
	for _, light := range lights {
		if err := t.show(ctx, light, time.Now()); err != nil {
			return err
		}
	}
	if err := t.read(); err != nil {
		return err
	}
	verdict := t.Judge()
	if !errors.Is(verdict, liveness.ErrPupil) {
		return verdict
	}
	// A slow pupil gets more frames.
	more := nir.Light{Bank: max(lights[len(lights)-1].Bank, nir.First), White: true}
	for !t.Narrowed() && time.Since(t.White) < liveness.ReflexTime {
		if err := errors.Join(t.show(ctx, more, time.Time{}), t.read()); err != nil {
			return err
		}
	}
	return t.Judge()
}

// show switches the lamp, and takes a frame that was exposed under it, from notBefore on.
// The previous frame is read while that one is on its way.
func (t *trial) show(ctx context.Context, light nir.Light, notBefore time.Time) error {
	if light.White && t.White.IsZero() {
		t.White = time.Now()
	}
	light.White = light.White && time.Since(t.White) < liveness.ReflexTime
	since, err := t.Lamp.Set(light)
	if err != nil {
		return err
	}
	if err := t.read(); err != nil {
		return err
	}
	var f capture.Frame
	if f, err = t.Source.Next(ctx, latest(since, notBefore)); err != nil {
		return err
	}
	t.Answers = append(t.Answers, liveness.Answer{Bank: light.Bank, Image: f.Image, Exposed: f.Exposed})
	t.unread = light.Bank != nir.Dark
	return nil
}

// read looks for the iris that matched in the last answer.
func (t *trial) read() (err error) {
	if t.unread {
		last := &t.Answers[len(t.Answers)-1]
		last.Eye, err = t.find(last)
		t.unread = false
	}
	return err
}

func (t *trial) find(a *liveness.Answer) (*eye.Eye, error) {
	samples, err := t.Locator.Locate(a.Image)
	if err != nil && !errors.Is(err, quality.NoEye) {
		return nil, err
	}
	for _, s := range samples {
		if t.same(s) {
			return &s.Eye, nil
		}
	}
	return nil, nil
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
