package codes

import "limbus/pipeline/texture"

// The low-pass filters of Haar's wavelet and of Daubechies' with four taps, scaled to add up to 1.
var (
	haar       = []float32{0.5, 0.5}
	daubechies = []float32{0.3415063509, 0.5915063509, 0.1584936491, -0.0915063509}
)

// wavelet returns the code of Mallat's fast wavelet transform: the signs of the angular and diagonal detail at
// levels 2 and 3. Level 1 is noise, and radial detail is alike in all irises. The filters are spread out where the
// transform would decimate, so that a rotation stays a shift.
func wavelet(low []float32) Encoder {
	high := make([]float32, len(low))
	for i := range high {
		high[i] = low[len(low)-1-i] * float32(1-2*(i%2))
	}
	return func(t *texture.Texture, w *writer) {
		smooth, cover := &t.Detail, &t.Visible
		for level, rings := range [...]struct{ angular, diagonal int }{{0, 0}, {20, 16}, {14, 14}} {
			step := 1 << level
			// The iris's grain is radial, so the angle runs one level ahead of the radius.
			radialStep := max(step/2, 1)
			detail := around(smooth, high, step)
			cover = around(cover, binomial, max(step/2, 1))
			w.rings(rings.angular, cover, across(detail, low, radialStep))
			w.rings(rings.diagonal, cover, across(detail, high, radialStep))
			if smooth = around(smooth, low, step); level > 0 {
				smooth, cover = across(smooth, low, radialStep), across(cover, haar, radialStep)
			}
		}
	}
}
