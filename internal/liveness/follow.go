package liveness

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"limbus/nir"
	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// fade is the most contrast that an eye may keep when the lamp goes out. So the
// lamp must give a good third of the light, and more on a camera with gamma.
const fade = 0.7

// followsLamp reports whether every dark frame has less contrast than every lit
// one. Brightness would not do: the lamp brightens a screen's glass too, but not its picture.
func (r Response) followsLamp() bool {
	dark, lit, where := 0.0, math.Inf(1), r.Matched.Limbus.Circle
	for _, a := range r.Answers {
		switch {
		case a.Bank == nir.Dark:
			dark = max(dark, Contrast(a.Image, where))
		case a.Eye != nil:
			where = a.Eye.Limbus.Circle
			lit = min(lit, Contrast(a.Image, where))
		}
	}
	return dark <= fade*lit
}

// Contrast is the typical step between neighbouring parts of an eye, in grey levels.
// The parts are large enough to average noise away, and the steepest steps, which may be glare, are left out.
func Contrast(img *image.Gray, iris eye.Circle) float64 {
	const side, reach = 16, 1.5
	p := plane.Sample(img, plane.Around(iris.X, iris.Y, 2*reach*iris.R/side, side), side, side)
	slopes := make([]float64, 0, side*side)
	for j := range side - 1 {
		row, below := p.Row(j), p.Row(j+1)
		for i := range side - 1 {
			slopes = append(slopes, math.Hypot(float64(row[i+1]-row[i]), float64(below[i]-row[i])))
		}
	}
	slices.Sort(slopes)
	return stat.Mean(slopes[:len(slopes)*4/5], nil)
}
