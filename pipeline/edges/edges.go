// Package edges finds circles and lids as Wildes did: by Hough votes from a binary edge map that is biased toward
// the direction of what is sought.
package edges

import (
	"image"
	"math"
	"slices"

	"gocv.io/x/gocv"

	"limbus/pipeline/enhance"
	"limbus/pipeline/eye"
	"limbus/pipeline/localize"
	"limbus/pipeline/plane"
)

// Localizers holds the Hough localizers by name: on weighted gradient peaks, and on each edge map.
var Localizers = map[string]localize.Localizer{"hough": localize.Hough, "sobel": circles(Sobel), "canny": circles(Canny)}

// A Bias weighs the derivatives along x and y.
type Bias struct{ X, Y float32 }

// The biases are named for the edges that they keep.
var (
	Unbiased   = Bias{1, 1}
	Vertical   = Bias{1, 0}
	Horizontal = Bias{0, 1}
)

// A Detector returns a byte for each cell of a plane, which is not zero on an edge.
type Detector func(p *plane.Plane, b Bias) ([]byte, error)

// circles votes with vertical edges where the search keeps to arcs. Those are the limbus's sides, where the lids
// are horizontal.
func circles(detect Detector) localize.Localizer {
	return func(p *plane.Plane, s localize.Search) (eye.Circle, float64) {
		bias := Unbiased
		if s.Arcs != nil {
			bias = Vertical
		}
		edgeMap, err := detect(p, bias)
		if err != nil {
			edgeMap = make([]byte, len(p.Pix)) // With no edges, no circle is found.
		}
		return localize.HoughOnMap(p, edgeMap, s)
	}
}

// Sobel marks the cells whose biased gradient is among the strongest quarter. Its edges are thick.
func Sobel(p *plane.Plane, b Bias) ([]byte, error) {
	sizes := gradient(p, b)
	least, edgeMap := quantile(sizes, 0.75), make([]byte, len(sizes))
	for i, size := range sizes {
		if size > least {
			edgeMap[i] = 255
		}
	}
	return edgeMap, nil
}

// Canny marks thin edges, by hysteresis between the median gradient and the upper quartile. It keeps those that
// run within 45° of the bias.
func Canny(p *plane.Plane, b Bias) ([]byte, error) {
	lowest, highest := slices.Min(p.Pix), slices.Max(p.Pix)
	scale := 255 / max(highest-lowest, 1e-6)
	img := image.NewGray(image.Rect(0, 0, p.W, p.H))
	for i, v := range p.Pix {
		img.Pix[i] = uint8((v-lowest)*scale + 0.5)
	}
	whole := gradient(p, Unbiased)
	edgeMap, err := enhance.InOpenCV(img, func(source gocv.Mat, result *gocv.Mat) error {
		return gocv.Canny(source, result, scale*quantile(whole, 0.5), scale*quantile(whole, 0.75))
	})
	if err != nil {
		return nil, err
	}
	for i, along := range gradient(p, b) {
		if along*math.Sqrt2 < whole[i] {
			edgeMap.Pix[i] = 0
		}
	}
	return edgeMap.Pix, nil
}

// gradient returns the size of the biased Sobel gradient, which is zero on the border.
func gradient(p *plane.Plane, b Bias) []float32 {
	sizes := make([]float32, len(p.Pix))
	for y := 1; y < p.H-1; y++ {
		for i := y*p.W + 1; i < (y+1)*p.W-1; i++ {
			gx, gy := localize.Gradient(p, i)
			gx, gy = gx*float64(b.X), gy*float64(b.Y)
			sizes[i] = float32(4 * math.Sqrt(gx*gx+gy*gy)) // on OpenCV's scale
		}
	}
	return sizes
}

// quantile estimates, from a few hundred of the values, the one below which the share q lies.
func quantile(values []float32, q float64) float32 {
	var some []float32
	for i := 0; i < len(values); i += len(values)/256 | 1 {
		some = append(some, values[i])
	}
	slices.Sort(some)
	return some[int(q*float64(len(some)-1))]
}
