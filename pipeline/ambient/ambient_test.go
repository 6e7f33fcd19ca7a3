package ambient

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"limbus/internal/sim/scene"
	"limbus/internal/sim/synth"
	"limbus/internal/testkit/must"
	"limbus/nir"
	"limbus/pipeline/eye"
	"limbus/pipeline/unwrap"
)

// likeness correlates the detail of two pictures' visible irises.
func likeness(a, b *image.Gray, e eye.Eye) float64 {
	x, y := unwrap.RubberSheet(a, e), unwrap.RubberSheet(b, e)
	var xy, xx, yy float64
	for i := 6 * unwrap.Columns; i < 58*unwrap.Columns; i++ {
		if x.Visible.Pix[i] > 0.9 && x.Visible.Pix[i+6] > 0.9 {
			dx, dy := float64(x.Pixels.Pix[i+6]-x.Pixels.Pix[i]), float64(y.Pixels.Pix[i+6]-y.Pixels.Pix[i])
			xy, xx, yy = xy+dx*dy, xx+dx*dx, yy+dy*dy
		}
	}
	return xy / math.Sqrt(xx*yy)
}

func withGamma(img *image.Gray, gamma float64) *image.Gray {
	for i, v := range img.Pix {
		img.Pix[i] = uint8(255*math.Pow(float64(v)/255, 1/gamma) + 0.5)
	}
	return img
}

func TestTheRoomComesOutWhateverTheMovementAndTheCamera(t *testing.T) {
	for seed := range uint64(12) {
		r, shot := rand.New(rand.NewPCG(seed, 1)), synth.DoorShot(seed)
		shot.Width, shot.Height, shot.X, shot.Y, shot.Noise = 360, 280, 180, 140, 0
		bare, truth := synth.NewEye(seed).Render(shot)
		e, family := truth.Eye(), scene.Families[seed%6]
		subject, daylight := family.Draw(seed).Over(scene.Paper(bare), bare, e, seed), 0.4*r.Float64()
		moved, exposure, gamma := image.Pt(r.IntN(61)-30, r.IntN(61)-30), 0.8+0.4*r.Float64(), []float64{1, 2.2}[seed/6]
		lit := withGamma(scene.Photograph(subject(scene.Moment{Light: nir.Light{Bank: nir.First}}), image.Point{}, 1, 1, r), gamma)
		dark := withGamma(scene.Photograph(subject(scene.Moment{Ambient: daylight}), moved, exposure, 1, r), gamma)
		s, stale := new(Subtraction), e
		stale.Limbus.X, stale.Pupil.X = e.Limbus.X+15, e.Pupil.X+15 // as during a challenge
		before, after := likeness(lit, bare, e), likeness(must.Get(s.Remove(lit, dark, e)), bare, e)
		after = min(after, likeness(must.Get(s.Remove(lit, dark, stale)), bare, e))
		if t.Logf("%s: %.2f, then %.2f", family.Name, before, after); after < 0.88 || after < before {
			t.Errorf("%s, moved %v, exposure %.2f, gamma %.1f, daylight %.2f", family.Name, moved, exposure, gamma, daylight)
		}
	}
}

func TestAFrameWithNothingToTakeOutIsLeftAlone(t *testing.T) {
	lit, truth := synth.NewEye(1).Render(synth.DoorShot(1))
	r := rand.New(rand.NewPCG(1, 1))
	for name, dark := range map[string]*image.Gray{
		"black": image.NewGray(lit.Rect), "tiny": image.NewGray(image.Rect(0, 0, 1, 1)), "another eye": synth.Image(2, 1),
		"daylight": scene.Photograph(lit, image.Pt(3, 2), 0.3, 1.5, r), "noise": scene.Photograph(lit, image.Point{}, 0, 5, r),
		"a lamp that stayed on": lit, "the same with noise": scene.Photograph(lit, image.Point{}, 1, 1.5, r),
	} {
		if must.Get(new(Subtraction).Remove(lit, dark, truth.Eye())) != lit {
			t.Errorf("%s was subtracted", name)
		}
	}
}
