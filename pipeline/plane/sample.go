package plane

import (
	"image"
	"math"
)

// Window places a plane on an image: cell (i, j) has its centre at (X+i*Step, Y+j*Step).
type Window struct{ X, Y, Step float64 }

// Around returns the window of a square plane of the given side, centred on (x, y).
func Around(x, y, step float64, side int) Window {
	half := float64(side-1) / 2 * step
	return Window{X: x - half, Y: y - half, Step: step}
}

// ToImage converts cell coordinates to image coordinates.
func (w Window) ToImage(i, j float64) (x, y float64) {
	return w.X + i*w.Step, w.Y + j*w.Step
}

// ToCell converts image coordinates to cell coordinates.
func (w Window) ToCell(x, y float64) (i, j float64) {
	return (x - w.X) / w.Step, (y - w.Y) / w.Step
}

// Sample resamples a window of img into w by h cells with values from 0 to 255.
// A cell is the mean of the area it covers, or bilinear where cells are smaller
// than pixels. Outside the image, its edges repeat.
func Sample(img *image.Gray, at Window, w, h int) *Plane {
	across := newKernel(at.X, at.Step, w, img.Rect.Dx())
	down := newKernel(at.Y, at.Step, h, img.Rect.Dy())
	left, right := across.first[0], across.first[w-1]+across.taps
	line := make([]float32, right-left)
	out := New(w, h)
	for j := range h {
		clear(line)
		for k, weight := range down.at(j) {
			if weight != 0 {
				start := (down.first[j]+k)*img.Stride + left
				addScaled(line, img.Pix[start:start+len(line)], weight)
			}
		}
		row := out.Row(j)
		for i := range row {
			weights := across.at(i)
			source := line[across.first[i]-left:][:len(weights)]
			var sum float32
			for k, weight := range weights {
				sum += weight * source[k]
			}
			row[i] = sum
		}
	}
	return out
}

// level spares the inner loop a conversion from integer to float.
var level = func() (table [256]float32) {
	for v := range table {
		table[v] = float32(v)
	}
	return table
}()

func addScaled(sum []float32, pixels []uint8, weight float32) {
	sum = sum[:len(pixels)]
	for i, v := range pixels {
		sum[i] += weight * level[v]
	}
}

// kernel gives each cell of one axis the weights of taps pixels, from pixel first.
type kernel struct {
	taps    int
	first   []int
	weights []float32
}

func (k kernel) at(cell int) []float32 { return k.weights[cell*k.taps : (cell+1)*k.taps] }

func newKernel(origin, step float64, cells, pixels int) kernel {
	width := max(step, 1)
	taps := min(int(math.Ceil(width))+1, pixels)
	k := kernel{taps: taps, first: make([]int, cells), weights: make([]float32, cells*taps)}
	for cell := range cells {
		lo := origin + float64(cell)*step + 0.5 - width/2 // pixel p covers [p, p+1)
		hi := lo + width
		start := int(math.Floor(lo))
		k.first[cell] = min(max(start, 0), pixels-taps)
		weights := k.at(cell)
		for p := start; float64(p) < hi; p++ {
			tap := min(min(max(p, 0), pixels-1)-k.first[cell], taps-1)
			weights[tap] += float32((min(hi, float64(p+1)) - max(lo, float64(p))) / width)
		}
	}
	return k
}
