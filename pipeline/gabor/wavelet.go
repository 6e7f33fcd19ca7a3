package gabor

import (
	"math"
	"math/cmplx"

	"limbus/pipeline/template"
	"limbus/pipeline/texture"
)

const rows, columns = texture.Rows, texture.Columns

// A family is a set of like wavelets on evenly spaced rings. Lengths are in
// cells of the texture.
type family struct {
	rings         int
	wavelength    float64 // along the angle
	radialTurns   float64 // cycles a row, which tilts the wave
	width, height float64 // standard deviations of the envelope
}

// families has 32 rings in all: two bits each fill a column of the code.
var families = [...]family{
	{rings: 12, wavelength: 9, width: 1.9, height: 0.9},
	{rings: 10, wavelength: 14, radialTurns: 0.18, width: 2.7, height: 1.2},
	{rings: 10, wavelength: 14, radialTurns: -0.18, width: 2.7, height: 1.2},
}

var bank = newBank(families[:]...)

func newBank(families ...family) (bank []wavelet) {
	for _, f := range families {
		for n := range f.rings {
			w := wavelet{
				radial:  newKernel(texture.Place(n, f.rings), f.height, f.radialTurns, 0, rows-1),
				angular: newKernel(0, f.width, 1/f.wavelength, -columns/2, columns/2),
			}
			w.angular.removeMean()
			bank = append(bank, w)
		}
	}
	return bank
}

// A kernel is a complex wave under a Gaussian envelope that adds up to 1.
type kernel struct {
	first int // the position of taps[0]
	taps  []tap
}

type tap struct{ re, im, envelope float32 }

// newKernel cuts the kernel off outside positions lo to hi.
func newKernel(centre, sigma, frequency float64, lo, hi int) kernel {
	const extent = 2.5
	k := kernel{first: max(int(math.Ceil(centre-extent*sigma)), lo)}
	var total float32
	for at := k.first; at <= min(int(centre+extent*sigma), hi); at++ {
		d := float64(at) - centre
		envelope := math.Exp(-d * d / (2 * sigma * sigma))
		wave := cmplx.Rect(envelope, 2*math.Pi*frequency*d)
		k.taps = append(k.taps, tap{float32(real(wave)), float32(imag(wave)), float32(envelope)})
		total += float32(envelope)
	}
	for i, t := range k.taps {
		k.taps[i] = tap{t.re / total, t.im / total, t.envelope / total}
	}
	return k
}

// removeMean makes the kernel blind to a constant. Along the angle, that hides
// the radial profile which all irises share and which would bias the bits.
func (k kernel) removeMean() {
	var sum float32
	for _, t := range k.taps {
		sum += t.re
	}
	for i := range k.taps {
		k.taps[i].re -= sum * k.taps[i].envelope
	}
}

// A wavelet is a 2D Gabor filter on one ring, as the product of two kernels.
type wavelet struct{ radial, angular kernel }

// response holds, for each column of the code, a wavelet's real and imaginary
// output and the share of it that lay on visible iris.
type response struct{ re, im, cover texture.Response }

func (w *wavelet) apply(t *texture.Texture) *response {
	// The ring is laid out twice, so that a kernel can run past its end.
	var band [2 * columns]tap
	for i, k := range w.radial.taps {
		detail, visible := &t.Detail[w.radial.first+i], &t.Visible[w.radial.first+i]
		for x := range columns {
			b := &band[x]
			b.re, b.im, b.envelope = b.re+k.re*detail[x], b.im+k.im*detail[x], b.envelope+k.envelope*visible[x]
		}
	}
	copy(band[columns:], band[:columns])
	r := new(response)
	for column := range template.Columns {
		start := (column*columns/template.Columns + w.angular.first + columns) % columns
		under := band[start:][:len(w.angular.taps)]
		var re, im, cover float32
		for i, k := range w.angular.taps {
			re += k.re*under[i].re - k.im*under[i].im
			im += k.re*under[i].im + k.im*under[i].re
			cover += k.envelope * under[i].envelope
		}
		r.re[column], r.im[column], r.cover[column] = re, im, cover
	}
	return r
}
