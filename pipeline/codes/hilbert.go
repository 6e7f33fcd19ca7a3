package codes

import (
	"math"
	"math/cmplx"

	"limbus/pipeline/texture"
)

// hilbertBands are the dominant frequencies, in cycles a turn.
var hilbertBands = [...]*passband{hannAt(44), hannAt(28), hannAt(16)}

func hannAt(centre float64) *passband {
	const halfWidth = 0.8 // of the centre
	return newPassband(func(cycles float64) float64 {
		return (1 + math.Cos(math.Pi*min(math.Abs(cycles/centre-1)/halfWidth, 1))) / 2
	})
}

// hilbert is Tisse's code. On each of 8 rings, it holds the instantaneous phase of the analytic signal in three
// bands, and in the lower two whether the emergent frequency is above its mean.
func hilbert(t *texture.Texture, w *writer) {
	for _, b := range bands(t, 8) {
		for i, filter := range hilbertBands {
			re, im := b.analytic(filter)
			w.signs(&b.cover, re, im)
			if i > 0 {
				w.signs(&b.cover, emergent(re, im))
			}
		}
	}
}

// emergent returns the sine of how much faster than on average a signal's phase turns, times its amplitude.
func emergent(re, im *texture.Ring) *texture.Ring {
	var turns [texture.Columns]complex128
	var mean complex128
	for x := range turns {
		before, after := (x+texture.Columns-1)%texture.Columns, (x+1)%texture.Columns
		turns[x] = complex128(complex(re[after], im[after]) * complex(re[before], -im[before]))
		mean += turns[x]
	}
	var faster texture.Ring
	for x, turn := range turns {
		size := math.Sqrt(cmplx.Abs(turn)) * cmplx.Abs(mean)
		faster[x] = float32(imag(turn*cmplx.Conj(mean)) / max(size, 1e-12))
	}
	return &faster
}
