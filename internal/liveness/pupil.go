package liveness

import (
	"time"

	"limbus/pipeline/eye"
)

const (
	// reflexDelay is the least time that a pupil takes to begin narrowing.
	reflexDelay = 180 * time.Millisecond
	// ReflexTime is how long after the white LED comes on a pupil may take to narrow.
	ReflexTime = 1200 * time.Millisecond
	// narrowing is the share of its width that it must lose.
	narrowing = 0.06
)

// Narrowed reports whether two frames in a row, late enough to show a reflex,
// have a narrower pupil than any that is too early to.
func (r Response) Narrowed() bool {
	rest, run := dilation(r.Matched), 0
	for _, a := range r.Answers {
		switch {
		case a.Eye == nil:
		case a.Exposed.Before(r.White.Add(reflexDelay)):
			rest = min(rest, dilation(*a.Eye))
		case dilation(*a.Eye) > (1-narrowing)*rest:
			run = 0
		default:
			run++
		}
	}
	return run >= 2
}

func dilation(e eye.Eye) float64 { return e.Pupil.R / e.Limbus.R }
