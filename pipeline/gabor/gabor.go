// Package gabor encodes an iris strip as the phase of 2D Gabor wavelets, after
// Daugman. It has no trained weights.
package gabor

import (
	"limbus/pipeline/template"
	"limbus/pipeline/unwrap"
)

// Version names the code that Encode makes. It changes whenever the bits do.
const Version = "gabor-1"

// minCover is the least share of a wavelet that must lie on visible iris.
const minCover = 0.6

// fragile is the response, as a share of its wavelet's mean size, below which a
// bit is masked because noise can flip it.
const fragile = 0.3

// Encoder makes Gabor codes. Its zero value is ready and safe for concurrent use.
type Encoder struct{}

// Encode returns the signs of the real and imaginary response of each wavelet
// at each angle. The error is always nil; other encoders can fail.
func (Encoder) Encode(s *unwrap.Strip) (template.Iris, error) {
	var iris template.Iris
	t := newTexture(s)
	for n := range bank {
		quantize(&iris, 2*n, bank[n].apply(t))
	}
	return iris, nil
}

// quantize writes one wavelet's responses to two bits of each column, from bit first.
func quantize(iris *template.Iris, first int, r *response) {
	// A flat strip responds with rounding errors alone, which must not become bits.
	const faintest = 1e-4
	var sum, count float32
	for column, cover := range r.cover {
		if cover >= minCover {
			sum += abs(r.parts[column][0]) + abs(r.parts[column][1])
			count += 2
		}
	}
	least := max(fragile*sum/max(count, 1), faintest)
	for column, parts := range r.parts {
		for part, v := range parts {
			bit := uint64(1) << (first + part)
			if v > 0 {
				iris.Code[column] |= bit
			}
			if r.cover[column] >= minCover && abs(v) >= least {
				iris.Mask[column] |= bit
			}
		}
	}
}

func abs(v float32) float32 { return max(v, -v) }
