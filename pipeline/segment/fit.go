package segment

import (
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/localize"
	"limbus/pipeline/plane"
)

// rays is the number of directions in which a boundary is measured.
const rays = 48

// fit returns the boundary of the disc in a map of logits, and how well the two agree, from 0 to 1.
func fit(logits *plane.Plane, find localize.Localizer) (b eye.Boundary, agreement float64) {
	outside := probability(logits, -1)
	var area, x, y float64
	for i, p := range outside.Pix {
		if p < 0.7 {
			inside := float64(1 - p)
			area, x, y = area+inside, x+inside*float64(i%outside.W), y+inside*float64(i/outside.W)
		}
	}
	if area < 2 {
		return b, 0
	}
	r := math.Sqrt(area / math.Pi)
	b.Circle, _ = find(outside, localize.Search{X: x / area, Y: y / area, Reach: 3, MinR: max(r-3, 0.7*r), MaxR: r + 3})
	for range 3 {
		b = refine(logits, b)
	}
	var shared float64
	for i, p := range outside.Pix {
		if p < 0.7 {
			dx, dy := float64(i%outside.W)-b.X, float64(i/outside.W)-b.Y
			if d := math.Sqrt(dx*dx+dy*dy) + 1e-9; d < b.Radius(dx/d, dy/d) {
				shared += float64(1 - p)
			}
		}
	}
	return b, min(1, 2*shared/(area+math.Pi*b.R*b.R))
}

// refine moves a boundary onto the map's zero crossing. The crossing's offsets along
// the rays have harmonics 0, 1 and 2 that correct the radius, the centre and the oval.
func refine(logits *plane.Plane, b eye.Boundary) eye.Boundary {
	moved, furthest := b, 0.5+0.1*b.R
	for i := range rays {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / rays)
		r := b.Radius(cos, sin)
		in, out := logits.At(b.X+(r-0.5)*cos, b.Y+(r-0.5)*sin), logits.At(b.X+(r+0.5)*cos, b.Y+(r+0.5)*sin)
		offset := min(max((in+out)/2/max(in-out, 0.5), -furthest), furthest) / rays
		moved.R += offset
		moved.X, moved.Y = moved.X+2*offset*cos, moved.Y+2*offset*sin
		moved.Cos2, moved.Sin2 = moved.Cos2+2*offset*(cos*cos-sin*sin), moved.Sin2+4*offset*sin*cos
	}
	return moved
}

// probability returns the sigmoid of a multiple of the logits.
func probability(logits *plane.Plane, gain float32) *plane.Plane {
	p := plane.New(logits.W, logits.H)
	for i, l := range logits.Pix {
		p.Pix[i] = sigmoid(gain * l)
	}
	return p
}

func sigmoid(x float32) float32 {
	switch { // Most of a map is far from its edge.
	case x > 6:
		return 1
	case x < -6:
		return 0
	}
	return float32(1 / (1 + math.Exp(-float64(x))))
}
