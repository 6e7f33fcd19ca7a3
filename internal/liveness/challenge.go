package liveness

import (
	"image"
	"math/rand/v2"
	"time"

	"limbus/nir"
	"limbus/pipeline/eye"
)

const (
	// steps is the length of a challenge. A step lasts until a frame shows it: 100 ms at 30 frames a second.
	steps = 7
	// latestWhite is the last step at which the white LED may come on, and still leave the pupil time.
	latestWhite = 2
)

// Challenge is the lights that an eye is shown, in order.
type Challenge []nir.Light

// Draw returns one of the challenges that a wiring allows, all equally likely.
// It is empty if no light is wired.
func Draw(lamp nir.Config, random *rand.Rand) Challenge {
	if lamp.Pin == "" && lamp.WhitePin == "" {
		return nil
	}
	c := make(Challenge, steps)
	for i := range c {
		c[i].Bank = nir.First // with no bank wired, this stands for the camera's own lamp
	}
	states := 2
	if lamp.SecondPin != "" {
		states = 3
	}
	for fair := lamp.Pin == ""; !fair; {
		var count [3]int
		for i := range c {
			c[i].Bank = nir.Bank(random.IntN(states))
			count[c[i].Bank]++
		}
		// Each bank shows twice, so that a blink cannot hide it.
		fair = count[nir.Dark] >= 1 && count[nir.Dark] <= 4 && count[nir.First] >= 2 && (states == 2 || count[nir.Second] >= 2)
	}
	if lamp.WhitePin != "" {
		for i := random.IntN(latestWhite + 1); i < steps; i++ {
			c[i].White = true
		}
	}
	return c
}

// Answer is a frame that was exposed wholly under one light.
type Answer struct {
	Bank    nir.Bank
	Image   *image.Gray
	Exposed time.Time // when its exposure began, at the earliest
	// Eye is the iris that matched, or nil if the frame is dark or does not show it.
	Eye *eye.Eye
}

// Response is all that an eye did in a challenge.
type Response struct {
	Matched eye.Eye   // in the frame that was recognised, before the challenge
	White   time.Time // when the white LED came on; zero if it has not
	Answers []Answer
}

// Judge returns nil if the response is a living eye's. ErrLostSight says that it
// shows nothing either way, as after a long blink.
func (r Response) Judge() error {
	var seen [3][]Answer
	var missed int
	var second bool
	for _, a := range r.Answers {
		second = second || a.Bank == nir.Second
		if a.Eye != nil {
			seen[a.Bank] = append(seen[a.Bank], a)
		} else if a.Bank != nir.Dark {
			missed++
		}
	}
	switch {
	case missed > 1+(len(r.Answers)-steps)/3 || len(seen[nir.First]) == 0:
		return ErrLostSight
	case !r.followsLamp():
		return ErrUnlit
	case second && (!ownGlint(seen[nir.First], seen[nir.Second]) || !ownGlint(seen[nir.Second], seen[nir.First])):
		return ErrGlint
	case !r.White.IsZero() && !r.Narrowed():
		return ErrPupil
	}
	return nil
}
