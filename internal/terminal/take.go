package terminal

import (
	"cmp"
	"context"
	"slices"
	"time"

	"limbus/capture"
	"limbus/internal/people"
	"limbus/internal/terminal/optics"
	"limbus/pipeline"
	"limbus/pipeline/quality"
	"limbus/pipeline/template"
)

const (
	// frameSpacing keeps an eye's frames from being copies of each other.
	frameSpacing = 250 * time.Millisecond
	// maxPool bounds the frames held while no three of them agree.
	maxPool = 12
	// crowdLasts is how long a bystander must have been out of view, so that a blink does not hide them.
	crowdLasts = time.Second
)

// A shot is the eyes that one frame gives an enrolment: one, or a face's left and right.
type shot []people.Probe

// together reports whether both eyes must come from the same frames, which shows that they are one person's.
func (e *enrolment) together() bool { return e.Eyes == 2 && e.t.parts.FaceField > 0 }

// take pools a frame's good eyes, and finishes them once enough frames agree.
func (e *enrolment) take(ctx context.Context, frame capture.Frame) error {
	defer e.show()
	eyes, err := e.t.locate(frame)
	eyes = e.choose(eyes, frame.At)
	if e.sameEye = e.sameEye && len(eyes) > 0; err != nil || len(eyes) == 0 || frame.At.Before(e.next) {
		return err
	}
	seen, err := e.examine(ctx, eyes)
	if err != nil || len(seen) == 0 || e.together() && len(seen) < 2 {
		return err
	}
	fresh := slices.DeleteFunc(slices.Clone(seen), func(p people.Probe) bool { return e.shows(p.Template, e.taken) })
	if e.sameEye = len(fresh) == 0; e.sameEye {
		return nil
	}
	if side := fresh[0].Side; len(e.taken) > 0 && (len(fresh) == 2 || side != "" && side == e.taken[0].Side) {
		e.crowd(frame.At) // this face lacks the eye that was taken
		return nil
	}
	e.pool = append(e.pool[max(0, len(e.pool)-maxPool):], fresh)
	e.agreed = slices.DeleteFunc(slices.Clone(e.pool), func(s shot) bool {
		return !slices.EqualFunc(s, fresh, func(a, b people.Probe) bool { return e.shows(a.Template, []people.Probe{b}) })
	})
	if e.next, e.prompt = frame.At.Add(frameSpacing), ""; len(e.agreed) < framesAnEye {
		return nil
	}
	return e.challenge(ctx)
}

// choose returns those of a frame's eyes that are worth encoding, and sets the prompt.
func (e *enrolment) choose(eyes []*pipeline.Sample, at time.Time) []*pipeline.Sample {
	if e.prompt = quality.NoEye; len(eyes) == 0 {
		return nil
	}
	eyes = slices.DeleteFunc(slices.Clone(eyes), func(s *pipeline.Sample) bool { return s.Eye.Crowded })
	if len(eyes) == 0 {
		e.crowd(at)
	}
	if at.Before(e.alone) {
		e.prompt = quality.Crowded
		return nil
	}
	e.prompt = eyes[0].Quality.Enrol
	good := slices.DeleteFunc(slices.Clone(eyes), func(s *pipeline.Sample) bool { return s.Quality.Enrol != "" })
	if e.halfSeen = e.together() && len(good) == 1; e.halfSeen {
		e.prompt = cmp.Or(e.prompt, eyes[len(eyes)-1].Quality.Enrol, whyMissing(eyes[0]))
		return nil
	}
	return good[:min(len(good), e.Eyes)]
}

// whyMissing guesses why an eye is alone in a frame: the other is shut, unless it may be outside.
func whyMissing(s *pipeline.Sample) quality.Reason {
	const room = 12 // iris radii
	if iris := s.Eye.Limbus; min(iris.X, float64(s.Image.Rect.Dx())-iris.X) < room*iris.R {
		return quality.OffFrame
	}
	return quality.Lids
}

// crowd forgets the frames in hand, since they may be either person's.
func (e *enrolment) crowd(at time.Time) {
	e.pool, e.agreed, e.alone, e.prompt, e.halfSeen = nil, nil, at.Add(crowdLasts), quality.Crowded, false
}

// examine encodes the eyes, and returns those that are still fit.
func (e *enrolment) examine(ctx context.Context, eyes []*pipeline.Sample) (seen shot, _ error) {
	bare, err := e.t.parts.Optics.Unmirror(ctx, eyes)
	if err != nil {
		return nil, err
	}
	for i, eye := range bare {
		switch code, err := e.t.parts.Recognizer.Extract(eye); {
		case err != nil:
			return nil, err
		case eye.Quality.Enrol == quality.PrintedLens:
			return nil, quality.PrintedLens
		case eye.Quality.Enrol != "":
			e.prompt = eye.Quality.Enrol
		default:
			seen = append(seen, people.Probe{Sample: eye, Template: code, Side: eyes[i].Eye.Side})
		}
	}
	slices.SortFunc(seen, func(a, b people.Probe) int { return cmp.Compare(a.Side, b.Side) })
	return seen, nil
}

// challenge takes the eyes that the frames agree on, if all of them are alive.
func (e *enrolment) challenge(ctx context.Context) error {
	e.agreed = e.agreed[len(e.agreed)-framesAnEye:]
	e.show()
	var all []people.Probe
	var subjects []optics.Subject
	for i, newest := range e.agreed[framesAnEye-1] {
		var eye []people.Probe
		for _, s := range e.agreed {
			eye = append(eye, s[i])
		}
		all, subjects = append(all, eye...), append(subjects, optics.Subject{Sample: newest.Sample, Same: func(s *pipeline.Sample) bool {
			code, err := e.t.parts.Recognizer.EncodeLike(s, newest.Sample)
			return err == nil && e.shows(code, eye)
		}})
	}
	err := e.t.parts.Optics.Live(ctx, subjects...)
	if e.pool, e.agreed = nil, nil; err == nil {
		e.taken = append(e.taken, all...)
	}
	return err
}

// shows reports whether a template is of an eye that the probes show.
func (e *enrolment) shows(t template.Template, probes []people.Probe) bool {
	all := []template.Template{t}
	for _, p := range probes {
		all = append(all, p.Template)
	}
	return slices.ContainsFunc(e.t.parts.Recognizer.Scorer().Group(all), func(g []int) bool { return len(g) > 1 && slices.Contains(g, 0) })
}
