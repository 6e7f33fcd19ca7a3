package liveness

import (
	"testing"

	"limbus/internal/synth"
	"limbus/nir"
)

func TestAnEyeFollowsTheLampThoughItsSkinIsWashedOut(t *testing.T) {
	for identity := range uint64(6) {
		answer := func(bank nir.Bank, exposure float64) Answer {
			shot := synth.DoorShot(identity)
			shot.Exposure, shot.Openness = exposure, 0.9
			img, truth := synth.NewEye(identity).Render(shot)
			return Answer{Bank: bank, Image: img, Eye: new(truth.Eye())}
		}
		lit := answer(nir.First, 2)
		if r := (Response{Answers: []Answer{lit, answer(nir.Dark, 0.5)}}); !r.followsLamp() {
			t.Errorf("eye %d is refused at a quarter of its light", identity)
		}
		if r := (Response{Answers: []Answer{lit, answer(nir.Dark, 1.8)}}); r.followsLamp() {
			t.Errorf("eye %d passes with hardly a change", identity)
		}
	}
}
