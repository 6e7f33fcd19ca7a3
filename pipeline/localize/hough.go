package localize

import (
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// alignment is the least cosine between an edge's gradient and the radius
// through it for the edge to vote for that circle.
const alignment = 0.85

// An edge is a point where the gradient peaks across its own direction.
type edge struct {
	x, y   float64
	uphill direction
	votes  float64
}

// radius returns e's distance from (x, y) and whether e faces away from there.
func (e *edge) radius(x, y float64) (r float64, facing bool) {
	dx, dy := e.x-x, e.y-y
	r = math.Sqrt(dx*dx + dy*dy)
	return r, dx*e.uphill.x+dy*e.uphill.y > alignment*r
}

// Hough lets each edge vote for the circles that pass through it at right
// angles to its gradient, then fits the winner to its voters. It is a Localizer.
func Hough(p *plane.Plane, s Search) (eye.Circle, float64) { return s.hough(p, edgeAt) }

// HoughOnMap is Hough with one vote for each cell that is not zero in an edge map of p's size.
func HoughOnMap(p *plane.Plane, edgeMap []byte, s Search) (eye.Circle, float64) {
	return s.hough(p, func(p *plane.Plane, x, y int) (edge, bool) {
		i := y*p.W + x
		if edgeMap[i] == 0 {
			return edge{}, false
		}
		gx, gy := Gradient(p, i)
		size := math.Sqrt(gx*gx + gy*gy)
		return edge{x: float64(x), y: float64(y), uphill: direction{gx / size, gy / size}, votes: min(1, float64(s.limit()))}, size > 0
	})
}

// A detector returns the edge in a cell that is at least two from the border, if it has one.
type detector func(p *plane.Plane, x, y int) (edge, bool)

func (s *Search) hough(p *plane.Plane, detect detector) (eye.Circle, float64) {
	if !s.valid() {
		return s.middle(), 0
	}
	edges := s.edges(p, detect)
	c, found := s.descend(func(x, y float64, r radii, scores []float32) { vote(edges, x, y, r, scores) })
	if !found {
		return c, 0
	}
	for _, tolerance := range [...]float64{2, 1.5, 1.5} {
		c = s.confine(fit(edges, c, tolerance))
	}
	return s.measure(p, c)
}

// vote shares each edge's votes between the two radii nearest to it. Totals are
// divided by the radius, so that a circle does not win by being long.
func vote(edges []edge, x, y float64, ladder radii, scores []float32) {
	perStep := 1 / ladder.step
	for i := range edges {
		e := &edges[i]
		r, facing := e.radius(x, y)
		at := (r-ladder.first)*perStep + 1
		if !facing || at < 0 || at >= float64(len(scores)+1) {
			continue
		}
		k := int(at)
		upper := e.votes * (at - float64(k))
		if k > 0 {
			scores[k-1] += float32(e.votes - upper)
		}
		if k < len(scores) {
			scores[k] += float32(upper)
		}
	}
	for k := range scores {
		scores[k] /= float32(ladder.at(k))
	}
}

// fit moves c by one weighted least-squares step toward the edges within tolerance of it.
func fit(edges []edge, c eye.Circle, tolerance float64) eye.Circle {
	var n, u, v, d, uu, uv, vv, ud, vd float64
	for i := range edges {
		e := &edges[i]
		r, facing := e.radius(c.X, c.Y)
		miss := r - c.R
		near := 1 - miss*miss/(tolerance*tolerance)
		if !facing || near <= 0 {
			continue
		}
		w, cos, sin := e.votes*near*near, (e.x-c.X)/r, (e.y-c.Y)/r
		n, u, v, d = n+w, u+w*cos, v+w*sin, d+w*miss
		uu, uv, vv = uu+w*cos*cos, uv+w*cos*sin, vv+w*sin*sin
		ud, vd = ud+w*cos*miss, vd+w*sin*miss
	}
	if n == 0 {
		return c
	}
	// Centring eliminates the radius. Damping holds the centre where only a short arc is seen.
	damping := 0.005 * n
	uu, uv, vv = uu-u*u/n+damping, uv-u*v/n, vv-v*v/n+damping
	ud, vd = ud-u*d/n, vd-v*d/n
	det := uu*vv - uv*uv
	dx, dy := (ud*vv-vd*uv)/det, (vd*uu-ud*uv)/det
	return eye.Circle{X: c.X + dx, Y: c.Y + dy, R: c.R + (d-u*dx-v*dy)/n}
}

// edges returns the edges that could lie on a circle of the search.
func (s *Search) edges(p *plane.Plane, detect detector) []edge {
	slack := math.Sqrt2*s.Reach + 1
	near, far := max(s.MinR-slack, 0), s.MaxR+slack
	span := func(centre float64, size int) (lo, hi int) {
		return int(min(max(centre-far, 2), float64(size))), int(max(min(centre+far, float64(size-3)), 0))
	}
	x0, x1 := span(s.X, p.W)
	y0, y1 := span(s.Y, p.H)
	onArcs, limit := s.arcTest(), float64(s.limit())
	edges := make([]edge, 0, 256)
	for y := y0; y <= y1; y++ {
		for x := x0; x <= x1; x++ {
			dx, dy := float64(x)-s.X, float64(y)-s.Y
			if d := dx*dx + dy*dy; d < near*near || d > far*far {
				continue
			}
			e, ok := detect(p, x, y)
			if !ok || !onArcs(e.uphill) {
				continue
			}
			if e.votes = min(e.votes, limit) * float64(s.weightAt(p, e.x, e.y)); e.votes > 0 {
				edges = append(edges, e)
			}
		}
	}
	return edges
}

// arcTest returns a function that reports whether a direction lies on the arcs.
func (s *Search) arcTest() func(direction) bool {
	type cone struct{ x, y, least float64 }
	cones := make([]cone, len(s.Arcs))
	for i, a := range s.Arcs {
		cones[i] = cone{math.Cos(a.Middle), math.Sin(a.Middle), math.Cos(min(a.HalfWidth, math.Pi))}
	}
	return func(d direction) bool {
		for _, c := range cones {
			if d.x*c.x+d.y*c.y >= c.least {
				return true
			}
		}
		return s.Arcs == nil
	}
}

// edgeAt detects where the gradient peaks along the axis nearest to it.
func edgeAt(p *plane.Plane, x, y int) (edge, bool) {
	i := y*p.W + x
	gx, gy := Gradient(p, i)
	along, across, peak := 1, p.W, gx
	if gy*gy > gx*gx {
		along, across, peak = p.W, 1, gy
	}
	if peak == 0 {
		return edge{}, false
	}
	before, after := sobel(p.Pix, i-along, along, across)/peak, sobel(p.Pix, i+along, along, across)/peak
	if before >= 1 || after > 1 {
		return edge{}, false
	}
	size := math.Sqrt(gx*gx + gy*gy)
	e := edge{x: float64(x), y: float64(y), uphill: direction{gx / size, gy / size}, votes: size}
	if offset := (after - before) / (2 * (2 - before - after)); along == 1 {
		e.x += offset
	} else {
		e.y += offset
	}
	return e, true
}

// Gradient returns the Sobel rise over two cells along x and y at p.Pix[i], which is not on the border.
func Gradient(p *plane.Plane, i int) (x, y float64) {
	return sobel(p.Pix, i, 1, p.W), sobel(p.Pix, i, p.W, 1)
}

// sobel returns the rise over two cells at pix[i], given the strides along and across it.
func sobel(pix []float32, i, along, across int) float64 {
	a, b := i-along, i+along
	return float64(pix[b-across]-pix[a-across]+2*(pix[b]-pix[a])+pix[b+across]-pix[a+across]) / 4
}
