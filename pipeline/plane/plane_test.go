package plane

import (
	"image"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func paint(w, h int, level func(x, y int) int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, w, h))
	for i := range img.Pix {
		img.Pix[i] = uint8(level(i%w, i/w)) //nolint:gosec // Levels fit.
	}
	return img
}

func TestSampleOfAFlatImageIsFlatAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		img := paint(rapid.IntRange(1, 40).Draw(t, "w"), rapid.IntRange(1, 40).Draw(t, "h"), func(int, int) int { return 77 })
		at := Window{rapid.Float64Range(-90, 90).Draw(t, "x"), rapid.Float64Range(-90, 90).Draw(t, "y"), rapid.Float64Range(0.1, 12).Draw(t, "step")}
		for _, v := range Sample(img, at, 7, 5).Pix {
			if math.Abs(float64(v)-77) > 0.01 {
				t.Fatalf("got %v", v)
			}
		}
	})
}

func TestSampleKeepsPositions(t *testing.T) {
	img := paint(80, 80, func(x, y int) int { return x + 2*y })
	rapid.Check(t, func(t *rapid.T) {
		at := Around(rapid.Float64Range(30, 50).Draw(t, "x"), rapid.Float64Range(30, 50).Draw(t, "y"), rapid.Float64Range(0.2, 5).Draw(t, "step"), 8)
		i, j := rapid.Float64Range(0, 7).Draw(t, "i"), rapid.Float64Range(0, 7).Draw(t, "j")
		x, y := at.ToImage(i, j)
		if got := Sample(img, at, 8, 8).At(i, j); math.Abs(got-(x+2*y)) > 0.3 {
			t.Fatalf("at (%v, %v): got %v", x, y, got)
		}
	})
}

func TestSampleDoesNotAlias(t *testing.T) {
	stripes := paint(64, 64, func(x, _ int) int { return 200 * (x % 2) })
	if got := Sample(stripes, Window{10, 10, 4}, 8, 8).At(3, 3); math.Abs(got-100) > 1 {
		t.Errorf("stripes of 0 and 200 shrank to %v", got)
	}
}

func TestAtRepeatsEdges(t *testing.T) {
	p := &Plane{W: 2, H: 1, Pix: []float32{3, 9}}
	for x, want := range map[float64]float64{-5: 3, 0.5: 6, 1: 9, math.Inf(1): 9, math.NaN(): 3} {
		if got := p.At(x, 4); got != want {
			t.Errorf("At(%v) = %v, want %v", x, got, want)
		}
	}
}

func TestSplitRefusesOtherSizes(t *testing.T) {
	if _, err := Split(make([]float32, 11), 3, 2, 2); err == nil {
		t.Error("11 values passed for 12")
	}
}
