package codes

import (
	"math"

	"limbus/pipeline/texture"
)

// logGaborFilters are Gaussians on a logarithmic scale of frequency, about so many cycles a turn.
var logGaborFilters = [...]*passband{logGaborAt(40), logGaborAt(20)}

func logGaborAt(centre float64) *passband {
	const bandwidth = 0.55 // the ratio σ/f₀: about two octaves
	return newPassband(func(cycles float64) float64 {
		distance := math.Log(cycles/centre) / math.Log(bandwidth)
		return math.Exp(-distance * distance / 2)
	})
}

// logGabor is Masek's code: the phase quadrant of 1D log-Gabor filters, here two on each of 16 rings.
func logGabor(t *texture.Texture, w *writer) {
	for _, b := range bands(t, 16) {
		for _, filter := range logGaborFilters {
			re, im := b.analytic(filter)
			w.signs(&b.cover, re, im)
		}
	}
}
