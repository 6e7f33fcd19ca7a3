package liveness

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"limbus/internal/scene"
	"limbus/internal/synth"
	"limbus/nir"
	"limbus/pipeline/eye"
)

func TestChallengesAreManyAndUseOnlyWhatIsWired(t *testing.T) {
	for lamp, want := range map[nir.Config]int{
		{}:                         1, // the empty one
		{WhitePin: "W"}:            3,
		{Pin: "A"}:                 98,
		{Pin: "A", WhitePin: "W"}:  3 * 98,
		{Pin: "A", SecondPin: "B"}: 980,
		{Pin: "A", SecondPin: "B", WhitePin: "W"}: 3 * 980,
	} {
		random, drawn := rand.New(rand.NewPCG(1, 1)), map[string]bool{}
		for range 20 * want {
			c := Draw(lamp, random)
			drawn[fmt.Sprint(c)] = true
			if slices.ContainsFunc(c, func(l nir.Light) bool {
				return l.White && lamp.WhitePin == "" || l.Bank == nir.Second && lamp.SecondPin == "" || l.Bank == nir.Dark && lamp.Pin == ""
			}) {
				t.Fatalf("%+v cannot show %v", lamp, c)
			}
		}
		if len(drawn) != want {
			t.Errorf("%+v has %d challenges, want %d", lamp, len(drawn), want)
		}
	}
}

// A perfect film of a living eye passes only the challenge that it was filmed under,
// or that one with the banks swapped, since nothing says which side each is on.
func TestAFilmAnswersOnlyItsOwnChallenge(t *testing.T) {
	shot := synth.DoorShot(1)
	_, truth := synth.NewEye(1).Render(shot)
	where, visitor := truth.Eye(), scene.Visitor(1, shot)
	var frames [3]Answer
	for bank := range frames {
		frames[bank] = Answer{Image: visitor(scene.Moment{Light: nir.Light{Bank: nir.Bank(bank)}, Ambient: 0.1})}
	}
	rapid.Check(t, func(t *rapid.T) {
		asked := Draw(nir.Config{Pin: "A", SecondPin: "B"}, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		filmed := slices.Clone(asked)
		for range rapid.IntRange(0, 2).Draw(t, "changes") {
			filmed[rapid.IntRange(0, steps-1).Draw(t, "step")].Bank = nir.Bank(rapid.IntRange(0, 2).Draw(t, "bank"))
		}
		r := Response{Matched: where}
		for i, light := range asked {
			a := frames[filmed[i].Bank]
			if a.Bank = light.Bank; a.Bank != nir.Dark && filmed[i].Bank != nir.Dark {
				a.Eye = &where
			}
			r.Answers = append(r.Answers, a)
		}
		if err := r.Judge(); (err == nil) != slices.Equal(asked, filmed) || err != nil && !errors.Is(err, ErrNotLive) {
			t.Fatalf("asked %v, filmed %v: %v", asked, filmed, err)
		}
	})
}

func TestAPupilMustNarrowAfterTheLightAndStaySo(t *testing.T) {
	pupil := func(radius float64) *eye.Eye {
		return &eye.Eye{Pupil: eye.Boundary{Circle: eye.Circle{R: radius}}, Limbus: eye.Boundary{Circle: eye.Circle{R: 100}}}
	}
	// The light comes on with the second frame, and they are 100 ms apart.
	for name, radii := range map[string][]float64{
		"reflex":          {40, 40, 40, 39, 38, 37, 36},
		"no: still":       {40, 40, 41, 40, 39, 40, 39},
		"no: too soon":    {40, 38, 35, 35, 35, 35, 35},
		"no: one outlier": {40, 40, 40, 40, 40, 40, 30},
		"no: wider again": {40, 40, 40, 36, 36, 40, 40},
	} {
		r := Response{Matched: *pupil(40), White: time.Now()}
		for i, radius := range radii {
			r.Answers = append(r.Answers, Answer{Eye: pupil(radius), Exposed: r.White.Add(time.Duration(i-1) * 100 * time.Millisecond)})
		}
		if r.Narrowed() == strings.HasPrefix(name, "no") {
			t.Errorf("%s: narrowed is %v", name, r.Narrowed())
		}
	}
}
