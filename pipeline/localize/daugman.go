package localize

import (
	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// coarseRays is the number of directions a full turn on the grids of centres.
const coarseRays = 32

// Daugman maximises the integro-differential operator: the blurred radial
// derivative of the plane's mean along a circle. It is a Localizer.
func Daugman(p *plane.Plane, s Search) (eye.Circle, float64) {
	if !s.valid() {
		return s.middle(), 0
	}
	dirs := s.directions(coarseRays)
	c, found := s.descend(func(x, y float64, r radii, scores []float32) {
		for _, d := range dirs {
			s.addRises(p, x, y, d, r, scores)
		}
	})
	if !found {
		return c, 0
	}
	return s.measure(p, s.climb(p, c))
}

// addRises adds to scores the rise across each radius along one ray from
// (x, y), reading the nearest cells.
func (s *Search) addRises(p *plane.Plane, x, y float64, d direction, r radii, scores []float32) {
	// Positions are fixed-point, which makes rounding a shift.
	const shift, one = 16, 1 << 16
	fx, fy := int((x+0.5+r.at(-1)*d.x)*one), int((y+0.5+r.at(-1)*d.y)*one)
	dx, dy := int(r.step*d.x*one), int(r.step*d.y*one)
	limit := s.limit()
	var inner, on, innerWeight, onWeight float32
	for k := -2; k < len(scores); k++ {
		var outer, outerWeight float32
		if i, j := fx>>shift, fy>>shift; i >= 0 && j >= 0 && i < p.W && j < p.H {
			outer, outerWeight = p.Pix[j*p.W+i], 1
			if s.Weight != nil {
				outerWeight = s.Weight.Pix[j*p.W+i]
			}
		}
		if k >= 0 {
			scores[k] += innerWeight * outerWeight * clip(outer-inner, limit)
		}
		inner, on, innerWeight, onWeight = on, outer, onWeight, outerWeight
		fx, fy = fx+dx, fy+dy
	}
}

// clip is much cheaper than min and max, which must order NaNs and zeros.
func clip(v, limit float32) float32 {
	if v > limit {
		return limit
	}
	if v < -limit {
		return -limit
	}
	return v
}

// bandReach is how many cells a band extends to each side of its circle.
const bandReach = 3

// A band holds the radial derivative along rays that cross a circle. A nearby
// circle meets each ray at a known offset, so scoring it reads the plane no more.
type band struct {
	about eye.Circle
	dirs  []direction
	rises [][2*bandReach + 1]float32
}

func (s *Search) newBand(p *plane.Plane, c eye.Circle) *band {
	b := &band{about: c, dirs: s.directions(fineRays)}
	b.rises = make([][2*bandReach + 1]float32, len(b.dirs))
	limit := s.limit()
	for n, d := range b.dirs {
		var ray [2*bandReach + 2]float32
		for k := range ray {
			r := c.R + float64(k) - bandReach - 0.5
			ray[k] = float32(p.At(c.X+r*d.x, c.Y+r*d.y))
		}
		// A ray is scaled as a whole, since clipping would flatten its peak.
		var peak float32
		for k := range b.rises[n] {
			b.rises[n][k] = ray[k+1] - ray[k]
			peak = max(peak, 2*b.rises[n][k], -2*b.rises[n][k])
		}
		weight := s.weightAt(p, c.X+c.R*d.x, c.Y+c.R*d.y)
		if peak > limit {
			weight *= limit / peak
		}
		for k := range b.rises[n] {
			b.rises[n][k] *= weight
		}
	}
	return b
}

// score is the operator's value for c, blurred by a quadratic B-spline.
func (b *band) score(c eye.Circle) float32 {
	dx, dy, dr := c.X-b.about.X, c.Y-b.about.Y, c.R-b.about.R+bandReach+0.5
	var sum float32
	for n, d := range b.dirs {
		at := dx*d.x + dy*d.y + dr
		k := int(at)
		if k < 1 || k >= 2*bandReach {
			continue
		}
		t, v := float32(at-float64(k)), &b.rises[n]
		sum += v[k-1] + v[k] + t*(2*(v[k]-v[k-1])+t*(v[k-1]-2*v[k]+v[k+1]))
	}
	return sum
}

// climb moves c uphill on the operator in ever smaller steps.
func (s *Search) climb(p *plane.Plane, c eye.Circle) eye.Circle {
	const finest, maxRounds = 1.0 / 32, 4
	b := s.newBand(p, c)
	top := b.score(c)
	for step := 0.5; step >= finest; step /= 2 {
		for range maxRounds {
			start := c
			for _, m := range [...]eye.Circle{{R: 1}, {X: 1}, {Y: 1}} {
				for _, by := range [...]float64{step, -step} {
					next := s.confine(eye.Circle{X: c.X + by*m.X, Y: c.Y + by*m.Y, R: c.R + by*m.R})
					if v := b.score(next); v > top {
						c, top = next, v
						break
					}
				}
			}
			if c == start {
				break
			}
		}
	}
	return c
}
