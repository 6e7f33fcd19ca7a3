package plane

import "image"

// Gray rounds a plane whose values run from 0 to 255 into an image.
func (p *Plane) Gray() *image.Gray {
	img := image.NewGray(image.Rect(0, 0, p.W, p.H))
	for i, v := range p.Pix {
		img.Pix[i] = uint8(v + 0.5)
	}
	return img
}
