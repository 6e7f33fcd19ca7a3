package enhance

import (
	"errors"
	"image"
	"math"

	"gocv.io/x/gocv"
)

// Homomorphic takes an image for light times reflectance. On a logarithmic scale, it damps the slow changes, which
// are the light's, and raises the fast ones.
func Homomorphic(img *image.Gray) (*image.Gray, error) {
	const slowGain, fastGain = 0.3, 1.3
	var detail, damped [256]float32
	for v := range detail {
		l := math.Log((float64(v) + 0.5) / 128)
		detail[v], damped[v] = float32(math.Exp(fastGain*l)), float32(math.Exp((slowGain-fastGain)*l))
	}
	sigma := float64(max(img.Rect.Dx(), img.Rect.Dy())) / 16
	return againstLight(img, sigma, func(grey, light uint8) float32 { return 128 * detail[grey] * damped[light] })
}

// againstLight combines each pixel with the light around it: the image blurred by a Gaussian.
func againstLight(img *image.Gray, sigma float64, combine func(grey, light uint8) float32) (*image.Gray, error) {
	out, err := InOpenCV(img, func(source gocv.Mat, light *gocv.Mat) error {
		const smallSigma = 2 // A wide blur is done on a small copy.
		size, small := img.Rect.Size(), gocv.NewMat()
		by := max(int(sigma/smallSigma), 1)
		return errors.Join(
			gocv.Resize(source, &small, size.Add(image.Pt(by-1, by-1)).Div(by), 0, 0, gocv.InterpolationArea),
			gocv.GaussianBlur(small, &small, image.Point{}, smallSigma, smallSigma, gocv.BorderReflect),
			gocv.Resize(small, light, size, 0, 0, gocv.InterpolationLinear),
			small.Close())
	})
	if err != nil {
		return nil, err
	}
	for y := range img.Rect.Dy() {
		row := out.Pix[y*out.Stride:][:out.Stride]
		for x, light := range row {
			row[x] = uint8(min(max(combine(img.Pix[y*img.Stride+x], light), 0), 255) + 0.5)
		}
	}
	return out, nil
}
