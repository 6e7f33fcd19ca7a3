// Package ambient takes the room out of an eye. What the cornea mirrors stays when the lamp goes out, so a frame taken
// in the dark shows it, and can be subtracted from a lit one.
package ambient

import (
	"image"
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// Remove returns the lit frame less the dark one, which is first moved onto the eye. A zero Subtraction first becomes
// the one that makes the iris smoothest. If none helps, as when the dark frame shows only noise or an eye that has
// turned or closed, Remove returns lit itself. Once chosen, it needs to know only roughly where the eye is.
func (s *Subtraction) Remove(lit, dark *image.Gray, e eye.Eye) (*image.Gray, error) {
	at := plane.Around(e.Limbus.X, e.Limbus.Y, e.Limbus.R/irisCells, side)
	bright := plane.Sample(lit, at, side, side)
	dx, dy, found, err := register(bright, dark, at)
	if !found {
		return lit, err
	}
	if s.gain == 0 {
		faint := plane.Sample(dark, plane.Window{X: at.X + dx, Y: at.Y + dy, Step: at.Step}, side, side)
		if *s = smoothest(bright, faint, onIris(bright, e, at)); s.gain == 0 {
			return lit, nil
		}
	}
	out := plane.Sample(dark, plane.Window{X: dx, Y: dy, Step: 1}, lit.Rect.Dx(), lit.Rect.Dy())
	for y := range out.H {
		row := out.Row(y)
		for x, v := range lit.Pix[y*lit.Stride:][:out.W] {
			row[x] = s.apply(float32(v), row[x])
		}
	}
	return out.Gray(), nil
}

// The cornea is examined on a square of this side, with an iris of this radius.
const side, irisCells = 96, 52

// white is a level at which the sensor may have clipped, so that nothing can be taken from it.
const white = 250

// A Subtraction allows for the camera. Its exposure may have changed between the frames, and its grey levels may go
// with the light or, as gamma makes them, with about its root.
type Subtraction struct {
	gain  float32
	gamma bool
}

func (s Subtraction) apply(lit, dark float32) float32 {
	switch {
	case lit >= white:
		return lit
	case s.gamma:
		return float32(math.Sqrt(float64(max(lit*lit-s.gain*dark*dark, 0))))
	}
	return max(lit-s.gain*dark, 0)
}

// smoothest returns the subtraction that leaves the least relative detail in the cells. The iris's own contrast is
// the same under all, since the room lights it as the lamp does. Only what is mirrored can come or go.
func smoothest(lit, dark *plane.Plane, cells []int) (best Subtraction) {
	roughness := func(s Subtraction) float32 {
		var steps, light float32
		for _, i := range cells {
			at := func(offset int) float32 { return s.apply(lit.Pix[i+offset], dark.Pix[i+offset]) }
			a, b, c, d := at(0), at(1), at(side), at(side+1)
			// Squares of the steps would be ruled by lashes, and so favour a small gain, which leaves more light.
			across, down := b+d-a-c, c+d-a-b
			steps, light = steps+float32(math.Sqrt(float64(across*across+down*down))), light+a
		}
		return steps / light
	}
	least := 0.98 * roughness(best)
	for _, gamma := range []bool{false, true} {
		for _, gain := range []float32{0.5, 0.65, 0.8, 0.9, 1, 1.15, 1.4} {
			if r := roughness(Subtraction{gain, gamma}); r < least {
				least, best = r, Subtraction{gain, gamma}
			}
		}
	}
	return best
}

// onIris lists the cells of the visible iris, clear of its edges and of glints.
func onIris(lit *plane.Plane, e eye.Eye, at plane.Window) (cells []int) {
	for j := 1; j < side-2; j++ {
		for i := 1; i < side-2; i++ {
			x, y := at.ToImage(float64(i), float64(j))
			cell := j*side + i
			if math.Hypot(x-e.Pupil.X, y-e.Pupil.Y) > e.Pupil.R+0.08*e.Limbus.R && math.Hypot(x-e.Limbus.X, y-e.Limbus.Y) < 0.92*e.Limbus.R &&
				e.Visible.At(e.Window.ToCell(x, y)) > 0.5 && max(lit.Pix[cell], lit.Pix[cell+1], lit.Pix[cell+side]) < white {
				cells = append(cells, cell)
			}
		}
	}
	return cells
}
