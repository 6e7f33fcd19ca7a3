// Package codes holds the iris codes from the literature besides Daugman's, which is in package gabor. Each fills
// the same 64 bits at 128 angles, so it is searched, merged and stored like the default, and none has trained weights.
package codes

import (
	"math"

	"limbus/pipeline/template"
	"limbus/pipeline/texture"
	"limbus/pipeline/unwrap"
)

// Revision is part of these codes' versions. It changes whenever their bits do.
const Revision = "1"

// An Encoder writes the bits of a texture. It is safe for concurrent use.
type Encoder func(t *texture.Texture, w *writer)

// Encoders holds each code by name.
var Encoders = map[string]Encoder{
	"log-gabor":   logGabor,
	"hilbert":     hilbert,
	"laplacian":   laplacian,
	"haar":        wavelet(haar),
	"daubechies":  wavelet(daubechies),
	"chunked-lbp": chunkedLBP,
}

// Encode returns the code of a strip. The error is always nil; other encoders can fail.
func (e Encoder) Encode(s *unwrap.Strip) (template.Iris, error) {
	var w writer
	e(texture.New(s), &w)
	return w.iris, nil
}

// A writer fills a code, one bit of every column at a time.
type writer struct {
	iris template.Iris
	bits int
}

// signs adds a bit for each part of a filter's output around one ring.
func (w *writer) signs(cover *texture.Ring, parts ...*texture.Ring) {
	responses := make([]*texture.Response, len(parts))
	for i, part := range parts {
		responses[i] = atColumns(part)
	}
	texture.Quantize(&w.iris, w.bits, atColumns(cover), responses...)
	w.bits += len(parts)
}

// rings adds a bit for each of so many evenly spaced rings of a filtered grid.
func (w *writer) rings(n int, cover, values *texture.Grid) {
	for i := range n {
		row := int(math.Round(texture.Place(i, n)))
		w.signs(&cover[row], &values[row])
	}
}

func atColumns(r *texture.Ring) *texture.Response {
	var response texture.Response
	for i := range response {
		response[i] = r[i*texture.Columns/template.Columns]
	}
	return &response
}

// around convolves each ring with centred taps that lie step cells apart.
func around(g *texture.Grid, taps []float32, step int) *texture.Grid {
	var out texture.Grid
	for y := range g {
		for k, tap := range taps {
			offset := k*step - (len(taps)-1)*step/2
			for x := range uint(texture.Columns) {
				out[y][x] += tap * g[y][(x+uint(offset))%texture.Columns]
			}
		}
	}
	return &out
}

// across is around along the radius. The first and last rings repeat.
func across(g *texture.Grid, taps []float32, step int) *texture.Grid {
	var out texture.Grid
	for y := range g {
		for k, tap := range taps {
			for x, v := range &g[min(max(y+k*step-(len(taps)-1)*step/2, 0), texture.Rows-1)] {
				out[y][x] += tap * v
			}
		}
	}
	return &out
}

var binomial = []float32{1. / 16, 4. / 16, 6. / 16, 4. / 16, 1. / 16}

func blurred(g *texture.Grid, step int) *texture.Grid {
	return across(around(g, binomial, step), binomial, step)
}
