// Package gabor encodes an iris strip as the phase of 2D Gabor wavelets, after
// Daugman. It has no trained weights.
package gabor

import (
	"limbus/pipeline/template"
	"limbus/pipeline/texture"
	"limbus/pipeline/unwrap"
)

// Version names the code that Encode makes. It changes whenever the bits do.
const Version = "gabor-1"

// Encoder makes Gabor codes. Its zero value is ready and safe for concurrent use.
type Encoder struct{}

// Encode returns the signs of the real and imaginary response of each wavelet
// at each angle. The error is always nil; other encoders can fail.
func (Encoder) Encode(s *unwrap.Strip) (template.Iris, error) {
	var iris template.Iris
	t := texture.New(s)
	for n := range bank {
		r := bank[n].apply(t)
		texture.Quantize(&iris, 2*n, &r.cover, &r.re, &r.im)
	}
	return iris, nil
}
