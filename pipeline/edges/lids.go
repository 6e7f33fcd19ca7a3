package edges

import (
	"image"
	"math"

	"gocv.io/x/gocv"

	"limbus/pipeline/enhance"
	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// A LidFinder is a Hough transform for lids. It holds the bends to try: how far a lid falls back, in iris radii,
// one radius to the side.
type LidFinder []float64

// Lids holds the linear Hough transform and the parabolic one by name.
var Lids = map[string]LidFinder{"line-lids": {0}, "parabola-lids": {0.08, 0.14, 0.2, 0.26, 0.32, 0.38}}

const (
	// Lids are sought in a square view of this side, in which the iris has this radius.
	side, radius = 81, 32
	middle       = side / 2
)

// A lid's edge is level + slope·u − bend·u² radii from the iris's centre, u radii to the side.
type lid struct{ level, slope, bend float64 }

func (l lid) at(u float64) float64 { return l.level + u*(l.slope-u*l.bend) }

type point struct{ u, v float64 }

// Mask replaces an eye's mask by the opening between its lids, less the glints.
func (f LidFinder) Mask(img *image.Gray, e *eye.Eye) error {
	const clearance, glint = 0.08, 230
	at := plane.Around(e.Limbus.X, e.Limbus.Y, e.Limbus.R/radius, side)
	view := plane.Sample(img, at, side, side)
	above, below, err := lidEdges(view, at, e)
	if err != nil {
		return err
	}
	upper, lower := f.vote(above), f.vote(below)
	e.Visible, e.Window = plane.New(side, side), at
	for i, grey := range view.Pix {
		p := pointOf(i)
		if -p.v < upper.at(p.u)-clearance && p.v < lower.at(p.u)-clearance && grey < glint {
			e.Visible.Pix[i] = 1
		}
	}
	return nil
}

func pointOf(cell int) point {
	return point{float64(cell%side-middle) / radius, float64(cell/side-middle) / radius}
}

// lidEdges returns the horizontal edges above and below the pupil's centre, but for those of the two circles.
// Those above are mirrored, so that both lids lie toward +v.
func lidEdges(view *plane.Plane, at plane.Window, e *eye.Eye) (above, below []point, err error) {
	// The median wipes out single lashes and most of the iris's own texture.
	smooth, err := enhance.InOpenCV(view.Gray(), func(source gocv.Mat, result *gocv.Mat) error { return gocv.MedianBlur(source, result, 5) })
	if err != nil {
		return nil, nil, err
	}
	edgeMap, err := Canny(plane.Sample(smooth, plane.Window{Step: 1}, side, side), Horizontal)
	for i, marked := range edgeMap {
		p := pointOf(i)
		x, y := at.ToImage(float64(i%side), float64(i/side))
		onPupil := math.Hypot(x-e.Pupil.X, y-e.Pupil.Y) < e.Pupil.R+3*at.Step
		switch onLimbus := math.Abs(math.Hypot(p.u, p.v)-1) < 2.0/radius; {
		case marked == 0 || onPupil || onLimbus || math.Abs(p.u) > 1:
		case y < e.Pupil.Y:
			above = append(above, point{p.u, -p.v})
		default:
			below = append(below, p)
		}
	}
	return above, below, err
}

// vote returns the lid on which the most points lie. With too few on any, it returns one that hides nothing.
func (f LidFinder) vote(points []point) lid {
	const fewest, nearest, farthest = radius * 5 / 8, radius / 6, radius * 9 / 8
	best, most := lid{level: 2}, fewest
	for _, bend := range f {
		for slope := -0.3; slope < 0.31; slope += 0.05 {
			var votes [farthest + 2]int
			curve := lid{slope: slope, bend: bend}
			for _, p := range points {
				if level := int(math.Round((p.v - curve.at(p.u)) * radius)); level >= 0 && level < len(votes) {
					votes[level]++
				}
			}
			for level := nearest; level <= farthest; level++ {
				if n := votes[level-1] + votes[level] + votes[level+1]; n > most {
					curve.level = float64(level) / radius
					best, most = curve, n
				}
			}
		}
	}
	return best
}
