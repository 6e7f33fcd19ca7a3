// Package logistic fits the weights that fuse several comparators' scores.
package logistic

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// Weights are a bias, then one weight for each score.
type Weights []float64

// Fuse returns the logarithm of the likelihood ratio, genuine to impostor, of a pair's scores.
func (w Weights) Fuse(scores []float64) float64 { return w[0] + floats.Dot(w[1:], scores) }

// Fit weighs both classes alike. The scores should spread by about 1, for a slight ridge keeps the weights finite
// when the classes do not overlap.
func Fit(genuine, impostor [][]float64) (Weights, error) {
	if len(genuine) == 0 || len(impostor) == 0 {
		return nil, errors.New("fusion needs both genuine and impostor pairs to learn from")
	}
	loss := func(gradient, w []float64) float64 {
		const ridge = 1e-5
		total := ridge * floats.Dot(w[1:], w[1:])
		floats.ScaleTo(gradient, 2*ridge, w)
		gradient[0] = 0
		for class, pairs := range [][][]float64{impostor, genuine} {
			sign, share := float64(2*class-1), 1/float64(len(pairs))
			for _, scores := range pairs {
				wrong := -sign * Weights(w).Fuse(scores)
				total += share * (max(wrong, 0) + math.Log1p(math.Exp(-math.Abs(wrong))))
				slope := -share * sign / (1 + math.Exp(-wrong))
				gradient[0] += slope
				floats.AddScaled(gradient[1:], slope, scores)
			}
		}
		return total
	}
	n := 1 + len(genuine[0])
	result, err := optimize.Minimize(optimize.Problem{
		Func: func(w []float64) float64 { return loss(make([]float64, n), w) },
		Grad: func(gradient, w []float64) { loss(gradient, w) },
	}, make([]float64, n), &optimize.Settings{GradientThreshold: 1e-6}, nil)
	if err != nil {
		return nil, fmt.Errorf("fit the fusion: %w", err)
	}
	return result.X, nil
}
