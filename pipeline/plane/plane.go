// Package plane holds the floating-point images that the pipeline's stages pass to each other.
//
// The centre of pixel (x, y) is at coordinates (x, y), in planes and in source images alike.
package plane

import "fmt"

// Plane is a row-major image of W by H values.
type Plane struct {
	W, H int
	Pix  []float32
}

// New returns a plane of zeros.
func New(w, h int) *Plane {
	return &Plane{W: w, H: h, Pix: make([]float32, w*h)}
}

// Split returns the n planes that lie one after another in values, sharing its memory.
func Split(values []float32, n, w, h int) ([]*Plane, error) {
	if len(values) != n*w*h {
		return nil, fmt.Errorf("%d values are not %d planes of %d by %d", len(values), n, w, h)
	}
	planes := make([]*Plane, n)
	for i := range planes {
		planes[i] = &Plane{W: w, H: h, Pix: values[i*w*h : (i+1)*w*h]}
	}
	return planes, nil
}

// Row returns row y, sharing the plane's memory.
func (p *Plane) Row(y int) []float32 {
	return p.Pix[y*p.W : (y+1)*p.W]
}

// At interpolates bilinearly. Outside the plane, its edges repeat.
func (p *Plane) At(x, y float64) float64 {
	x0, x1, fx := between(x, p.W)
	y0, y1, fy := between(y, p.H)
	a, b := p.Pix[y0*p.W+x0], p.Pix[y0*p.W+x1]
	c, d := p.Pix[y1*p.W+x0], p.Pix[y1*p.W+x1]
	top, bottom := a+(b-a)*fx, c+(d-c)*fx
	return float64(top + (bottom-top)*fy)
}

// between returns the two of n indices around v, and how far v is past the first.
func between(v float64, n int) (lo, hi int, fraction float32) {
	if !(v > 0) { // NaN too
		return 0, 0, 0
	}
	if v >= float64(n-1) {
		return n - 1, n - 1, 0
	}
	lo = int(v)
	return lo, lo + 1, float32(v - float64(lo))
}
