package classical

import (
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

const (
	// lidCells is the iris's radius in the view that lids are sought in.
	lidCells = 48
	// irisMargin is how far views of the iris extend, in iris radii.
	irisMargin = 1.25
)

// A parabola is a lid's edge: its height at u is level + slope·u + bend·u².
type parabola struct{ level, slope, bend float64 }

func (p parabola) at(u float64) float64 { return p.level + u*(p.slope+u*p.bend) }

// lids are the edges of the open eye, in radii of a circle and from its centre.
type lids struct {
	frame        eye.Circle
	upper, lower parabola
}

// depth returns how many pixels a point lies inside the open eye; it is negative on a lid.
func (l lids) depth(x, y float64) float64 {
	u, v := (x-l.frame.X)/l.frame.R, (y-l.frame.Y)/l.frame.R
	return l.frame.R * min(v-l.upper.at(u), l.lower.at(u)-v)
}

// wideOpen returns lids that hide nothing of an iris.
func wideOpen(limbus eye.Circle) lids {
	return lids{frame: limbus, upper: parabola{level: -irisMargin}, lower: parabola{level: irisMargin}}
}

// weight returns how much each cell of v can be trusted: fully once it is clear of the lids.
func (l lids) weight(v view) *plane.Plane {
	clearance := 0.04 * l.frame.R
	weight := plane.New(v.W, v.H)
	for j := range v.H {
		for i := range v.W {
			weight.Pix[j*v.W+i] = float32(ramp(l.depth(v.window.ToImage(float64(i), float64(j))), clearance, 2*clearance))
		}
	}
	return weight
}

// findLids applies the integro-differential operator to parabolas on a
// logarithmic view of the iris.
func findLids(v view, e *eye.Eye) lids {
	const upperMargin, lowerMargin = 0.09, 0.03
	limbus, pupil := v.toCells(e.Limbus.Circle), v.toCells(e.Pupil.Circle)
	slopes := verticalSlopes(blurred(opened(v.Plane, 1, 0), 3, 1), pupil)
	middle := (pupil.Y - limbus.Y) / limbus.R
	l := lids{frame: e.Limbus.Circle}
	l.upper = bestParabola(slopes, limbus, -1.15, middle-0.05, 1)
	l.lower = bestParabola(slopes, limbus, middle+0.25, 1.15, -1)
	l.upper.level += upperMargin
	l.lower.level -= lowerMargin
	return l
}

// verticalSlopes returns how p brightens downward, clipped, and zero about the pupil.
func verticalSlopes(p *plane.Plane, pupil eye.Circle) *plane.Plane {
	const limit, clearance = 0.2, 4
	out := plane.New(p.W, p.H)
	for y := 1; y < p.H-1; y++ {
		for x := range p.W {
			dx, dy := float64(x)-pupil.X, float64(y)-pupil.Y
			if i := y*p.W + x; dx*dx+dy*dy > (pupil.R+clearance)*(pupil.R+clearance) {
				out.Pix[i] = min(max(p.Pix[i+p.W]-p.Pix[i-p.W], -limit), limit)
			}
		}
	}
	return out
}

// bestParabola returns the lid with a level between top and bottom along which
// the slopes add up to most. Inward is 1 for the upper lid and -1 for the lower.
// Where no lid shows, it returns one that hides nothing.
func bestParabola(slopes *plane.Plane, limbus eye.Circle, top, bottom, inward float64) parabola {
	const samples, span, least = 48, 1.1, 0.015
	first := int(limbus.Y + top*limbus.R)
	sums := make([]float32, max(int(limbus.Y+bottom*limbus.R)-first, 0))
	found, strongest := parabola{level: -inward * irisMargin}, least
	for bend := 0.04; bend < 0.42; bend += 0.04 {
		for slope := -0.4; slope < 0.41; slope += 0.04 {
			curve := parabola{slope: slope, bend: inward * bend}
			clear(sums)
			for n := range samples {
				u := span * (float64(2*n+1)/samples - 1)
				x, y := int(limbus.X+u*limbus.R+0.5), first+int(math.Round(curve.at(u)*limbus.R))
				for k := max(-y, 0); k < min(len(sums), slopes.H-y); k++ {
					sums[k] += slopes.Pix[(y+k)*slopes.W+x]
				}
			}
			for k, sum := range sums {
				curve.level = (float64(first+k) - limbus.Y) / limbus.R
				if evidence := lidEvidence(curve, float64(sum)/samples); evidence > strongest {
					found, strongest = curve, evidence
				}
			}
		}
	}
	return found
}

// lidEvidence weighs the mean downward brightening along a curve. An upper lid
// can show as either edge of its dark lash line, and its crease, higher up, must
// not win. A lower lid is nearly always brighter than the iris, and seldom
// comes near its centre.
func lidEvidence(curve parabola, brightening float64) float64 {
	if curve.bend > 0 {
		return max(brightening, -0.7*brightening) * min(1.7+curve.level, 1)
	}
	if min(curve.at(-1), curve.at(1)) < -0.05 {
		return 0
	}
	return max(brightening, -0.3*brightening) * min(0.2+curve.level, 1)
}
