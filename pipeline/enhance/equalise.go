package enhance

import (
	"errors"
	"image"

	"gocv.io/x/gocv"
)

// Equalise flattens the histogram of the whole image.
func Equalise(img *image.Gray) (*image.Gray, error) { return InOpenCV(img, gocv.EqualizeHist) }

// CLAHE returns adaptive equalisation on so many tiles a side, which raises contrast by at most limit.
func CLAHE(limit float64, tiles int) Filter {
	return func(img *image.Gray) (*image.Gray, error) { return clahe(img, limit, image.Pt(tiles, tiles)) }
}

// Local subtracts the background light, then equalises each region of 32×32 pixels with no limit on contrast.
// Neighbouring regions are blended, since their borders would be a pattern that all irises share.
func Local(img *image.Gray) (*image.Gray, error) {
	const region, unlimited = 32, 256
	level, err := againstLight(img, region/4, func(grey, light uint8) float32 { return 128 + float32(grey) - float32(light) })
	if err != nil {
		return nil, err
	}
	return clahe(level, unlimited, image.Pt(max(img.Rect.Dx()/region, 1), max(img.Rect.Dy()/region, 1)))
}

func clahe(img *image.Gray, limit float64, tiles image.Point) (*image.Gray, error) {
	return InOpenCV(img, func(source gocv.Mat, result *gocv.Mat) error {
		c := gocv.NewCLAHEWithParams(limit, tiles)
		return errors.Join(c.Apply(source, result), c.Close())
	})
}
