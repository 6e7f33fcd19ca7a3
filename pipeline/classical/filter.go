package classical

import (
	"math"
	"slices"

	"limbus/pipeline/plane"
)

// The filters here take planes with no negative value, and windows that extend
// rx and ry cells to each side.

// opened removes bright details smaller than the window, such as glints.
func opened(p *plane.Plane, rx, ry int) *plane.Plane {
	return sweep(sweep(p, rx, ry, darker), rx, ry, brighter)
}

// closed removes dark details smaller than the window, such as lashes.
func closed(p *plane.Plane, rx, ry int) *plane.Plane {
	return sweep(sweep(p, rx, ry, brighter), rx, ry, darker)
}

// blurred applies a binomial filter.
func blurred(p *plane.Plane, rx, ry int) *plane.Plane { return sweep(p, rx, ry, mean) }

// Non-negative floats are ordered as their bits are, and integers compare with no branch.

func darker(dst, a, b []float32) {
	for i := range dst {
		dst[i] = math.Float32frombits(min(math.Float32bits(a[i]), math.Float32bits(b[i])))
	}
}

func brighter(dst, a, b []float32) {
	for i := range dst {
		dst[i] = math.Float32frombits(max(math.Float32bits(a[i]), math.Float32bits(b[i])))
	}
}

func mean(dst, a, b []float32) {
	for i := range dst {
		dst[i] = (a[i] + b[i]) / 2
	}
}

// sweep merges each cell with its next neighbour and then with its previous
// one, rx times along the rows and ry times along the columns.
func sweep(p *plane.Plane, rx, ry int, merge func(dst, a, b []float32)) *plane.Plane {
	out, between := slices.Clone(p.Pix), make([]float32, len(p.Pix))
	pass := func(line []float32, stride int) {
		n := len(line) - stride
		merge(between[:n], line, line[stride:])
		copy(between[n:], line[n:])
		merge(line[stride:], between, between[stride:])
		copy(line[:stride], between)
	}
	for range rx {
		for row := range slices.Chunk(out, p.W) {
			pass(row, 1)
		}
	}
	for range ry {
		pass(out, p.W)
	}
	return &plane.Plane{W: p.W, H: p.H, Pix: out}
}

// halved averages blocks of 2×2 cells.
func (v view) halved() view {
	out := plane.New(v.W/2, v.H/2)
	for j := range out.H {
		for i := range out.W {
			at := 2*j*v.W + 2*i
			out.Pix[j*out.W+i] = (v.Pix[at] + v.Pix[at+1] + v.Pix[at+v.W] + v.Pix[at+v.W+1]) / 4
		}
	}
	w := v.window
	return view{out, plane.Window{X: w.X + w.Step/2, Y: w.Y + w.Step/2, Step: 2 * w.Step}}
}
