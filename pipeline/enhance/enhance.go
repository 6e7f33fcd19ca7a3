// Package enhance holds the contrast and noise filters that can precede segmentation or encoding.
package enhance

import (
	"errors"
	"image"

	"gocv.io/x/gocv"

	"limbus/pipeline/plane"
	"limbus/pipeline/unwrap"
)

// A Filter returns an enhanced copy of an image.
type Filter func(img *image.Gray) (*image.Gray, error)

// Filters holds each filter by name.
var Filters = map[string]Filter{
	"equalise":      Equalise,
	"adaptive":      CLAHE(2, 8),
	"local":         Local,
	"homomorphic":   Homomorphic,
	"fuzzy-average": FuzzyAverage,
	"fuzzy-median":  FuzzyMedian,
}

// Strip filters an unwrapped iris, which is first continued around the circle so that its ends leave no seam.
func (f Filter) Strip(s *unwrap.Strip) (*unwrap.Strip, error) {
	const margin = 64
	wrapped := image.NewGray(image.Rect(0, 0, unwrap.Columns+2*margin, unwrap.Rows))
	for i := range wrapped.Pix {
		x, y := i%wrapped.Stride, i/wrapped.Stride
		wrapped.Pix[i] = uint8(s.Pixels.Row(y)[(x-margin+unwrap.Columns)%unwrap.Columns] + 0.5)
	}
	filtered, err := f(wrapped)
	if err != nil {
		return nil, err
	}
	pixels := plane.Sample(filtered, plane.Window{X: margin, Step: 1}, unwrap.Columns, unwrap.Rows)
	return &unwrap.Strip{Pixels: pixels, Visible: s.Visible}, nil
}

// InOpenCV runs an OpenCV operation that gives an 8-bit image of its source's size.
func InOpenCV(img *image.Gray, operation func(source gocv.Mat, result *gocv.Mat) error) (*image.Gray, error) {
	out := image.NewGray(img.Rect)
	if img.Rect.Empty() {
		return out, nil
	}
	for y := range img.Rect.Dy() { // OpenCV takes rows with no gap between them.
		copy(out.Pix[y*out.Stride:][:out.Stride], img.Pix[y*img.Stride:])
	}
	source, err := gocv.ImageGrayToMatGray(out)
	if err != nil {
		return nil, err
	}
	result := gocv.NewMat()
	if err = operation(source, &result); err == nil {
		copy(out.Pix, result.ToBytes())
	}
	return out, errors.Join(err, source.Close(), result.Close())
}
