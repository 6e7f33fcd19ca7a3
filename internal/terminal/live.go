package terminal

import (
	"context"
	"errors"
	"io"

	"limbus/capture"
	"limbus/internal/people"
	"limbus/internal/terminal/optics"
	"limbus/nir"
	"limbus/pipeline"
	"limbus/pipeline/quality"
	"limbus/pipeline/template"
)

// checkLive challenges the eye that matched. Its error is the camera's.
func (a *attempt) checkLive(ctx context.Context) error {
	a.t.show(State{Phase: Checking})
	var last *pipeline.Sample
	matched, scorer := a.matchedEye(), a.t.parts.Recognizer.Scorer()
	matched.Template.Overlay = template.Overlay{} // it has been paid for
	same := func(eye *pipeline.Sample) bool {
		code, err := a.t.parts.Recognizer.EncodeLike(eye, matched.Sample)
		if err != nil || !a.verify(people.Probe{Sample: eye, Template: code}).Match {
			return false
		}
		if score, _ := scorer.Compare(&matched.Template, &code); score.Iris < scorer.Ceiling() {
			return false // the person's other eye
		}
		last = eye
		return true
	}
	err := a.t.parts.Optics.Live(ctx, optics.Subject{
		Sample: matched.Sample, Same: same, Seen: func(f capture.Frame, eye *pipeline.Sample) { a.t.watch(f, eye) },
	})
	if err == nil && last != nil { // a picture may have matched, and a lens printed from it have answered
		err = a.t.parts.Recognizer.Screen(last)
	}
	switch {
	case err == nil && last != nil && last.Quality.Match == quality.PrintedLens:
		a.reason = Reason(quality.PrintedLens)
		return nil
	case err == nil:
		a.live = true
		return nil
	case errors.Is(err, optics.ErrNotLive), errors.Is(err, io.EOF):
		a.t.parts.Log.Info("an eye was not live", "cause", err)
		a.reason = NotLive
		return nil
	case errors.Is(err, nir.ErrBudget):
		a.reason = LampResting
	default:
		a.reason = Fault
	}
	return err
}

// matchedEye tells which of a frame's two eyes it was, so that a live eye
// cannot answer for a picture held beside it.
func (a *attempt) matchedEye() people.Probe {
	if len(a.probes) > 1 && a.verify(a.probes[1]).Score.Fused > a.verify(a.probes[0]).Score.Fused {
		return a.probes[1]
	}
	return a.probes[0]
}

func (a *attempt) verify(probe people.Probe) people.Match {
	policy := a.Policy
	policy.Following = true
	m, err := a.t.parts.People.Verify(a.match.Person.ID, policy, probe)
	if err != nil {
		return people.Match{}
	}
	return m
}
