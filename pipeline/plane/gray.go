package plane

import "image"

// Gray rounds a plane into an image, clipping it to 0 and 255.
func (p *Plane) Gray() *image.Gray {
	img := image.NewGray(image.Rect(0, 0, p.W, p.H))
	for i, v := range p.Pix {
		img.Pix[i] = uint8(min(max(v+0.5, 0), 255))
	}
	return img
}
