package classical

import (
	"image"
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/localize"
)

// The lids seldom hide the limbus at its sides, from a little above the horizontal to well below.
const sideMiddle, sideHalfWidth = 0.3, 0.6

var (
	sides    = []localize.Arc{{Middle: sideMiddle, HalfWidth: sideHalfWidth}, {Middle: math.Pi - sideMiddle, HalfWidth: sideHalfWidth}}
	sideRays = [][]direction{
		fan(16, sideMiddle-sideHalfWidth, sideMiddle+sideHalfWidth),
		fan(16, math.Pi-sideMiddle-sideHalfWidth, math.Pi-sideMiddle+sideHalfWidth),
	}
)

// roughLimbus searches about a pupil over every likely radius, one band of
// radii at a time and each at its own scale, so that sizes compete evenly.
func (s *Segmenter) roughLimbus(img *image.Gray, pupil eye.Circle) (limbus eye.Circle, clarity float64) {
	const cells, band = 32, 1.3
	limbus = eye.Circle{X: pupil.X, Y: pupil.Y, R: 2 * pupil.R}
	largest := min(maxIris, pupil.R/minDilation)
	for r := max(minIris, pupil.R/maxDilation); r < largest; r *= band {
		v := look(img, eye.Circle{X: pupil.X, Y: pupil.Y, R: r * band}, cells, 1.2).logarithm()
		v = v.with(blurred(v.Plane, 1, 1))
		p := v.toCells(pupil)
		c, strength := s.find(v.Plane, localize.Search{
			X: p.X, Y: p.Y, Reach: 3, MinR: max(cells/band-1, p.R+5), MaxR: cells + 1, Arcs: sides, Limit: 0.08,
		})
		if strength == 0 {
			continue
		}
		if score := limbusScore(v, c, p); score > clarity {
			limbus, clarity = v.toImage(c), score
		}
	}
	return limbus, clarity
}

// limbusScore says from 0 to 1 how steadily a logarithmic view brightens across
// both sides of c, and how well its place and size suit the pupil.
func limbusScore(v view, c, pupil eye.Circle) float64 {
	const gap, halfScore = 1.5, 0.04
	var side [2]float64
	for i, rays := range sideRays {
		var rises []float64
		for _, d := range rays {
			rises = append(rises, v.ray(c, d, c.R+gap)-v.ray(c, d, c.R-gap))
		}
		side[i] = (quantile(rises, 0.25) + quantile(rises, 0.5)) / 2
	}
	contrast := max(0.7*min(side[0], side[1])+0.3*max(side[0], side[1]), 0)
	offCentre, dilation := distance(c, pupil)/c.R, pupil.R/c.R
	unusual := 0.7*ramp(dilation, 0.65, maxDilation) + 0.4*ramp(dilation, 0.3, minDilation)
	return contrast / (contrast + halfScore) * (1 - 0.5*ramp(offCentre, 0.08, 0.25)) * (1 - unusual)
}

// irisScore says from 0 to 1 whether every ring between two circles is brighter
// than the inner one. Some are not where a ring of glints passes for a pupil's edge.
func irisScore(img *image.Gray, pupil, limbus eye.Circle) float64 {
	const cells, enough = 32, 0.5
	v := look(img, limbus, cells, 1).logarithm()
	p, l := v.toCells(pupil), v.toCells(limbus)
	inside, darkest := min(v.ring(p, 0.4*p.R, 0.25), v.ring(p, 0.8*p.R, 0.25)), math.Inf(1)
	for across := 0.2; across < 0.8; across += 0.05 {
		darkest = min(darkest, v.ring(p, p.R+across*(l.R-p.R), 0.5))
	}
	return ramp(darkest-inside, 0, enough)
}

// exactLimbus localizes the limbus again on all of it that the lids leave open.
func (s *Segmenter) exactLimbus(v view, e *eye.Eye, open lids) eye.Boundary {
	const reach, limit = 3, 0.08
	weight := open.weight(v)
	v = v.with(blurred(closed(opened(v.Plane, 1, 1), 1, 0), 2, 2))
	at := v.toCells(e.Limbus.Circle)
	c, _ := s.find(v.Plane, localize.Search{X: at.X, Y: at.Y, Reach: 3, MinR: at.R - 3, MaxR: at.R + 3, Weight: weight, Limit: limit})
	points := edgePoints(v, weight, c, reach, limit/2)
	return fitOval(c, points, stiffness{centre: 0.02, oval: 0.15}, 1.5).InImage(v.window)
}
