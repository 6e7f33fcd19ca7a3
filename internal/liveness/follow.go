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

// fade is the most that an eye may keep of its brightness and contrast when the
// lamp goes out. So the lamp must give a third of the light, and more on a camera with gamma.
const fade = 0.7

// followsLamp reports whether every dark frame is dimmer than every lit one, and has less contrast.
// Brightness alone would not do: the lamp brightens a screen's glass too, but not its picture.
func (r Response) followsLamp() bool {
	dark, lit, where := look{}, look{math.Inf(1), math.Inf(1)}, r.Matched.Limbus.Circle
	for _, a := range r.Answers {
		if a.Eye != nil {
			where = a.Eye.Limbus.Circle
		}
		switch l := lookAt(a.Image, where); {
		case a.Bank == nir.Dark:
			dark = look{max(dark.brightness, l.brightness), max(dark.contrast, l.contrast)}
		case a.Eye == nil: // a shut lid has little contrast
			lit.brightness = min(lit.brightness, l.brightness)
		default:
			lit = look{min(lit.brightness, l.brightness), min(lit.contrast, l.contrast)}
		}
	}
	return dark.brightness <= fade*lit.brightness && dark.contrast <= fade*lit.contrast
}

// look is how an eye and its surroundings appear, in grey levels. Contrast is the typical step between neighbouring parts.
type look struct{ brightness, contrast float64 }

// lookAt uses parts large enough to average noise away, and leaves out the steepest steps, which may be glare.
func lookAt(img *image.Gray, iris eye.Circle) look {
	const side, reach = 16, 1.5
	p := plane.Sample(img, plane.Around(iris.X, iris.Y, 2*reach*iris.R/side, side), side, side)
	var levels, steps []float64
	for j := range side - 1 {
		row, below := p.Row(j), p.Row(j+1)
		for i := range side - 1 {
			levels = append(levels, float64(row[i]))
			steps = append(steps, math.Hypot(float64(row[i+1]-row[i]), float64(below[i]-row[i])))
		}
	}
	slices.Sort(steps)
	return look{stat.Mean(levels, nil), stat.Mean(steps[:len(steps)*4/5], nil)}
}
