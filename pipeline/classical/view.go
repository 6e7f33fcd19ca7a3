package classical

import (
	"image"
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// A view is a resampled part of the image. Scaling each view to the circle in
// it lets one set of lengths, in cells, serve every size of eye.
type view struct {
	*plane.Plane
	window plane.Window
}

// look returns a square view about c, in which c has a radius of cells and
// which extends to margin times that radius.
func look(img *image.Gray, c eye.Circle, cells, margin float64) view {
	side := 2*int(math.Ceil(cells*margin)) + 1
	w := plane.Around(c.X, c.Y, c.R/cells, side)
	return view{plane.Sample(img, w, side, side), w}
}

func (v view) toCells(c eye.Circle) eye.Circle {
	x, y := v.window.ToCell(c.X, c.Y)
	return eye.Circle{X: x, Y: y, R: c.R / v.window.Step}
}

func (v view) toImage(c eye.Circle) eye.Circle {
	return eye.Boundary{Circle: c}.InImage(v.window).Circle
}

// with returns a view of p, which lies where v does.
func (v view) with(p *plane.Plane) view { return view{p, v.window} }

// ray reads the view at distance r from the centre of c, in a direction.
func (v view) ray(c eye.Circle, d direction, r float64) float64 {
	return v.At(c.X+r*d.cos, c.Y+r*d.sin)
}

// ring returns the quantile q of the view at distance r from the centre of c.
func (v view) ring(c eye.Circle, r, q float64) float64 {
	values := make([]float64, len(coarseRays))
	for i, d := range coarseRays {
		values[i] = v.ray(c, d, r)
	}
	return quantile(values, q)
}

// logSteps is the number of entries of logTable a grey level.
const logSteps = 8

// logTable holds logarithms of grey levels, raised a little so that noise in
// the blacks does not pass for contrast.
var logTable = func() (table [256 * logSteps]float32) {
	const pedestal = 12
	for i := range table {
		table[i] = float32(math.Log(float64(i)/logSteps + pedestal))
	}
	return table
}()

// logarithm returns the view on a scale where differences do not depend on exposure.
func (v view) logarithm() view {
	out := plane.New(v.W, v.H)
	for i, grey := range v.Pix {
		out.Pix[i] = logTable[int(grey*logSteps+0.5)]
	}
	return v.with(out)
}

// A direction is a unit vector.
type direction struct{ cos, sin float64 }

// fan returns n directions spread evenly between two angles.
func fan(n int, from, to float64) []direction {
	dirs := make([]direction, n)
	for i := range dirs {
		dirs[i].sin, dirs[i].cos = math.Sincos(from + (to-from)*(float64(i)+0.5)/float64(n))
	}
	return dirs
}
