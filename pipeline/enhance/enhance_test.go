package enhance_test

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"limbus/pipeline/enhance"
	"limbus/pipeline/plane"
	"limbus/pipeline/unwrap"
)

const side = 256

func filtered(t *testing.T, name string, grey func(x, y int) float64) *image.Gray {
	t.Helper()
	img := image.NewGray(image.Rect(0, 0, side, side))
	for i := range img.Pix {
		img.Pix[i] = uint8(grey(i%side, i/side))
	}
	out, err := enhance.Filters[name](img)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// tone returns the mean and deviation of 32 columns.
func tone(img *image.Gray, left int) (mean, deviation float64) {
	var values []float64
	for i := range 32 * side {
		values = append(values, float64(img.GrayAt(left+i%32, i/32).Y))
	}
	return stat.MeanStdDev(values, nil)
}

func TestEqualiseFlattensTheHistogram(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	mean, deviation := tone(filtered(t, "equalise", func(_, _ int) float64 { return 60 + 8*random.NormFloat64() }), 0)
	if math.Abs(mean-128) > 8 || math.Abs(deviation-256/math.Sqrt(12)) > 3 {
		t.Errorf("mean %.0f and deviation %.0f are not those of a flat histogram", mean, deviation)
	}
}

func TestUnevenLightIsEvenedOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// One texture, three times as brightly lit on the right as on the left.
	sidelit := func(x, _ int) float64 {
		return 50 * math.Pow(3, float64(x-32)/192) * (1 + 0.08*random.NormFloat64())
	}
	for name, most := range map[string]float64{"adaptive": 2.6, "local": 1.1, "homomorphic": 1.5} {
		out := filtered(t, name, sidelit)
		left, leftTexture := tone(out, 16)
		right, _ := tone(out, side-48)
		if right/left > most || leftTexture < 9 {
			t.Errorf("%s: the sides' light differs by %.2f, and the dark side's texture is %.1f", name, right/left, leftTexture)
		}
	}
}

func TestFuzzyFiltersRemoveSpecksAndKeepEdges(t *testing.T) {
	step := func(x int) float64 { return 50 + 100*float64(x/(side/2)) }
	for _, name := range []string{"fuzzy-average", "fuzzy-median"} {
		out := filtered(t, name, func(x, y int) float64 {
			if x%10 == 3 && y%10 == 3 {
				return 255
			}
			return step(x)
		})
		for i, v := range out.Pix {
			if float64(v) != step(i%side) {
				t.Fatalf("%s: pixel (%d, %d) is %d", name, i%side, i/side, v)
			}
		}
		random := rand.New(rand.NewPCG(1, 1))
		if _, noise := tone(filtered(t, name, func(_, _ int) float64 { return 100 + 10*random.NormFloat64() }), 8); noise > 5 {
			t.Errorf("%s leaves %.1f of 10 levels of noise", name, noise)
		}
	}
}

func TestAnySizeAndStride(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, h := rapid.IntRange(0, 70).Draw(t, "w"), rapid.IntRange(0, 70).Draw(t, "h")
		random := rand.New(rand.NewPCG(1, 1))
		tight, padded := image.NewGray(image.Rect(0, 0, w, h)), image.NewGray(image.Rect(0, 0, w+5, h))
		for i := range tight.Pix {
			tight.Pix[i] = uint8(random.Uint32())
			padded.Pix[padded.PixOffset(i%w, i/w)] = tight.Pix[i]
		}
		padded.Rect = tight.Rect
		before := bytes.Clone(tight.Pix)
		for name, filter := range enhance.Filters {
			a, errA := filter(tight)
			b, errB := filter(padded)
			if errA != nil || errB != nil || a.Rect != tight.Rect || !bytes.Equal(a.Pix, b.Pix) || !bytes.Equal(before, tight.Pix) {
				t.Fatalf("%s changes its input or depends on the stride: %v, %v", name, errA, errB)
			}
		}
	})
}

func TestStripHasNoSeam(t *testing.T) {
	s := &unwrap.Strip{Pixels: plane.New(unwrap.Columns, unwrap.Rows)}
	for i := range s.Pixels.Pix {
		s.Pixels.Pix[i] = float32(128 + 100*math.Sin(2*math.Pi*float64(i%unwrap.Columns)/unwrap.Columns))
	}
	out, err := enhance.Filter(enhance.Homomorphic).Strip(s)
	if err != nil {
		t.Fatal(err)
	}
	if row := out.Pixels.Row(30); math.Abs(float64(row[0]-row[unwrap.Columns-1])) > 4 {
		t.Errorf("the ends are %v and %v", row[0], row[unwrap.Columns-1])
	}
}
