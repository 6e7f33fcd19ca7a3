package logistic

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func draw(random *rand.Rand, n int, means ...float64) (pairs [][]float64) {
	for range n {
		scores := make([]float64, len(means))
		for i, mean := range means {
			scores[i] = mean + random.NormFloat64()
		}
		pairs = append(pairs, scores)
	}
	return pairs
}

// Between unit normals at 0 and at m, the log-likelihood ratio is m·x - m·m/2, however rare either class is.
func TestFindsTheLikelihoodRatio(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	w, err := Fit(draw(random, 3000, 2, 1, 0), draw(random, 20_000, 0, 0, 0))
	if want := []float64{-2.5, 2, 1, 0}; err != nil || floats.Distance(w, want, 2) > 0.15 {
		t.Errorf("got %v, %v; want %v", w, err, want)
	}
}

func TestDegenerateClasses(t *testing.T) {
	w, err := Fit([][]float64{{1, 0}, {2, 0}}, [][]float64{{-1, 0}})
	if err != nil || w.Fuse([]float64{1, 0}) <= 0 || w.Fuse([]float64{-1, 0}) >= 0 {
		t.Errorf("separable: %v, %v", w, err)
	}
	if _, err := Fit(nil, [][]float64{{1}}); err == nil {
		t.Error("fitted with no genuine pair")
	}
}
