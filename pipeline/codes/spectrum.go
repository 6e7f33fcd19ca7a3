package codes

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"limbus/pipeline/texture"
)

// A band is a part of the iris's width as one signal along the angle.
type band struct {
	fft      *fourier.CmplxFFT
	spectrum []complex128
	cover    texture.Ring
}

// bands averages a texture into so many evenly spaced signals.
func bands(t *texture.Texture, n int) []band {
	fft, all := fourier.NewCmplxFFT(texture.Columns), make([]band, n)
	visible := around(&t.Visible, binomial, 2)
	reach := texture.Place(1, n) - texture.Place(0, n)
	for i := range all {
		b, signal, total := &all[i], make([]complex128, texture.Columns), float32(0)
		for y := range texture.Rows {
			if weight := float32(1 - math.Abs(float64(y)-texture.Place(i, n))/reach); weight > 0 {
				for x := range signal {
					signal[x] += complex(float64(weight*t.Detail[y][x]), 0)
					b.cover[x] += weight * visible[y][x]
				}
				total += weight
			}
		}
		for x := range b.cover {
			b.cover[x] /= total
		}
		b.fft, b.spectrum = fft, fft.Coefficients(signal, signal)
	}
	return all
}

// A passband holds the gain at each number of cycles a turn.
type passband [texture.Columns / 2]float64

func newPassband(gain func(cycles float64) float64) *passband {
	var p passband
	for cycles := 1; cycles < len(p); cycles++ {
		p[cycles] = gain(float64(cycles))
	}
	return &p
}

// analytic filters the band and drops its negative frequencies, so that the imaginary part is the Hilbert
// transform of the real.
func (b *band) analytic(p *passband) (re, im *texture.Ring) {
	signal := make([]complex128, texture.Columns)
	for cycles, gain := range p {
		signal[cycles] = b.spectrum[cycles] * complex(gain/texture.Columns, 0)
	}
	re, im = new(texture.Ring), new(texture.Ring)
	for x, v := range b.fft.Sequence(signal, signal) {
		re[x], im[x] = float32(real(v)), float32(imag(v))
	}
	return re, im
}
