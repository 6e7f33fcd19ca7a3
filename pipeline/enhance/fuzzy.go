package enhance

import (
	"image"

	"gocv.io/x/gocv"
)

// FuzzyAverage is the triangular fuzzy filter about the mean of each 3×3 window.
func FuzzyAverage(img *image.Gray) (*image.Gray, error) {
	return fuzzy(img, func(source gocv.Mat, mean *gocv.Mat) error { return gocv.Blur(source, mean, image.Pt(3, 3)) })
}

// FuzzyMedian is the triangular fuzzy filter about the median of each 3×3 window.
func FuzzyMedian(img *image.Gray) (*image.Gray, error) {
	return fuzzy(img, func(source gocv.Mat, median *gocv.Mat) error { return gocv.MedianBlur(source, median, 3) })
}

// fuzzy averages each window by its pixels' membership, which falls from 1 at the window's typical value to 0 at
// the value farthest from that. So an outlier has no say, and neither has the far side of an edge.
func fuzzy(img *image.Gray, typical func(source gocv.Mat, result *gocv.Mat) error) (*image.Gray, error) {
	out, err := InOpenCV(img, typical)
	if err != nil {
		return nil, err
	}
	w, h := img.Rect.Dx(), img.Rect.Dy()
	for y := range h {
		above, level, below := img.Pix[max(y-1, 0)*img.Stride:], img.Pix[y*img.Stride:], img.Pix[min(y+1, h-1)*img.Stride:]
		for x := range w {
			l, r := max(x-1, 0), min(x+1, w-1)
			window := [...]uint8{above[l], above[x], above[r], level[l], level[x], level[r], below[l], below[x], below[r]}
			out.Pix[y*w+x] = byMembership(&window, int32(out.Pix[y*w+x]))
		}
	}
	return out, nil
}

func byMembership(window *[9]uint8, typical int32) uint8 {
	distance := func(v uint8) int32 { return max(int32(v)-typical, typical-int32(v)) }
	var farthest, sum, total int32
	for _, v := range window {
		farthest = max(farthest, distance(v))
	}
	for _, v := range window {
		membership := farthest - distance(v)
		sum, total = sum+membership*int32(v), total+membership
	}
	if total == 0 {
		return uint8(typical)
	}
	return uint8((sum + total/2) / total)
}
