// Package localize finds a circle that is darker inside than outside, such as
// a pupil or a limbus, to a fraction of a cell. It offers Daugman's
// integro-differential operator and the circular Hough transform behind one
// signature. All lengths are in cells of the plane that is searched.
package localize

import (
	"fmt"
	"math"
	"strings"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// A Localizer returns the best circle within the bounds of s. Its strength is
// the mean rise of p from 1.5 cells inside the circle to 1.5 cells outside,
// over the arcs of s, so it is comparable between localizers. Where nothing
// rises, it returns the middle of the search and a strength of zero.
type Localizer func(p *plane.Plane, s Search) (c eye.Circle, strength float64)

// ByName returns the localizer called "daugman" (also "") or "hough".
func ByName(name string) (Localizer, error) {
	switch strings.ToLower(name) {
	case "", "daugman":
		return Daugman, nil
	case "hough":
		return Hough, nil
	}
	return nil, fmt.Errorf(`unknown localizer %q: use "daugman" or "hough"`, name)
}

// Search bounds the circles to try and says which evidence counts.
type Search struct {
	X, Y, Reach float64 // the centre is within Reach of (X, Y) on each axis
	MinR, MaxR  float64

	// Arcs are the parts of the circle that count. Nil means all of it.
	Arcs []Arc
	// Weight has the size of the plane and says, from 0 to 1, how much an edge
	// in each cell counts. Nil means 1 everywhere. Cells off the plane never count.
	Weight *plane.Plane
	// Limit caps the rise credited to any one point of the circle, so that a
	// short, strong edge cannot outvote a long, faint one. Zero means no cap.
	Limit float64
}

// Arc is the range of angles within HalfWidth of Middle, in radians from +x toward +y.
type Arc struct{ Middle, HalfWidth float64 }

// valid reports whether the search holds at least one circle. NaN fails it.
func (s *Search) valid() bool {
	sum := s.X + s.Y + s.Reach + s.MaxR
	return s.Reach >= 0 && s.MaxR >= s.MinR && s.MaxR >= 1 && !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

func (s *Search) middle() eye.Circle { return eye.Circle{X: s.X, Y: s.Y, R: (s.MinR + s.MaxR) / 2} }

// confine returns the circle of the search that is nearest to c.
func (s *Search) confine(c eye.Circle) eye.Circle {
	return eye.Circle{
		X: min(max(c.X, s.X-s.Reach), s.X+s.Reach),
		Y: min(max(c.Y, s.Y-s.Reach), s.Y+s.Reach),
		R: min(max(c.R, s.MinR, 1), s.MaxR),
	}
}

// weightAt returns how much an edge at (x, y) of p counts.
func (s *Search) weightAt(p *plane.Plane, x, y float64) float32 {
	if x < 0 || y < 0 || x > float64(p.W-1) || y > float64(p.H-1) {
		return 0
	}
	if s.Weight == nil {
		return 1
	}
	return s.Weight.Pix[int(y+0.5)*p.W+int(x+0.5)]
}

func (s *Search) limit() float32 {
	if s.Limit > 0 {
		return float32(s.Limit)
	}
	return math.MaxFloat32
}

// direction is a unit vector.
type direction struct{ x, y float64 }

// directions spreads about n directions a full turn evenly over the arcs.
func (s *Search) directions(n int) []direction {
	arcs := s.Arcs
	if arcs == nil {
		arcs = []Arc{{HalfWidth: math.Pi}}
	}
	dirs := make([]direction, 0, n)
	for _, a := range arcs {
		count := int(math.Ceil(float64(n) * a.HalfWidth / math.Pi))
		for i := range count {
			y, x := math.Sincos(a.Middle + a.HalfWidth*(float64(2*i+1)/float64(count)-1))
			dirs = append(dirs, direction{x, y})
		}
	}
	return dirs
}

// radii is a ladder of n radii that starts at first.
type radii struct {
	first, step float64
	n           int
}

func (r radii) at(i int) float64 { return r.first + float64(i)*r.step }

// A scorer adds to scores[i] the evidence for the circle about (x, y) whose
// radius is r.at(i), blurred to the ladder's step.
type scorer func(x, y float64, r radii, scores []float32)

// gridReach is how many steps a grid of centres extends to each side.
const gridReach = 4

// descend scores a coarse grid over the whole search, then grids of half the
// step about the best circle, until the step is one cell.
func (s *Search) descend(score scorer) (best eye.Circle, found bool) {
	step := 1.0
	for step*gridReach < s.Reach {
		step *= 2
	}
	best = s.middle()
	reach, lo, hi := s.Reach, max(s.MinR, 1), s.MaxR
	for ; step >= 1; step /= 2 {
		ladder := radii{first: lo, step: step, n: int((hi-lo)/step) + 1}
		if best, found = s.bestOnGrid(score, best, int(reach/step), ladder); !found {
			return s.middle(), false
		}
		reach = step
		lo, hi = max(best.R-1.5*step, s.MinR, 1), min(best.R+1.5*step, s.MaxR)
	}
	return best, true
}

func (s *Search) bestOnGrid(score scorer, about eye.Circle, steps int, ladder radii) (best eye.Circle, found bool) {
	scores := make([]float32, ladder.n)
	var top float32
	for j := -steps; j <= steps; j++ {
		for i := -steps; i <= steps; i++ {
			c := s.confine(eye.Circle{X: about.X + float64(i)*ladder.step, Y: about.Y + float64(j)*ladder.step})
			clear(scores)
			score(c.X, c.Y, ladder, scores)
			for k, v := range scores {
				if v > top {
					c.R = ladder.at(k)
					best, top = c, v
				}
			}
		}
	}
	return best, top > 0
}

// fineRays is the number of directions a full turn in sub-cell measurements.
const fineRays = 64

// measure returns c with its strength, as a Localizer does.
func (s *Search) measure(p *plane.Plane, c eye.Circle) (eye.Circle, float64) {
	const gap = 1.5
	dirs := s.directions(fineRays)
	limit := float64(s.limit())
	var sum float64
	for _, d := range dirs {
		x, y := c.X+c.R*d.x, c.Y+c.R*d.y
		rise := p.At(x+gap*d.x, y+gap*d.y) - p.At(x-gap*d.x, y-gap*d.y)
		sum += float64(s.weightAt(p, x, y)) * min(max(rise, -limit), limit)
	}
	if sum <= 0 {
		return s.middle(), 0
	}
	return c, sum / float64(len(dirs))
}
