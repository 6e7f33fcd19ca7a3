package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"limbus/pipeline/match"
)

const (
	// tailShare is the part of the impostor scores to which the tail is fitted.
	tailShare = 0.01
	// coarseShare is the part of the impostors that pass the coarse cut.
	coarseShare     = 0.1
	fewestImpostors = 5000
)

// fit sets the scale and the fusion by all conditions together, and the tail by the worst of them.
func fit(conditions []condition) (s match.Scorer, err error) {
	var genuine, impostor []pair
	for _, c := range conditions {
		if len(c.impostor) < fewestImpostors || len(c.genuine) == 0 {
			return s, fmt.Errorf("%s: %d genuine and %d impostor pairs are too few; calibration needs %d impostor pairs, about 110 images",
				c.name, len(c.genuine), len(c.impostor), fewestImpostors)
		}
		genuine, impostor = append(genuine, c.genuine...), append(impostor, c.impostor...)
	}
	if len(conditions) == 0 {
		return s, errors.New("name at least one manifest")
	}
	s.Iris.Mean, s.Iris.Spread = stat.MeanStdDev(sorted(impostor, func(p pair) float64 { return p.iris }), nil)
	s.Periocular.Mean, s.Periocular.Spread = stat.MeanStdDev(sorted(impostor, func(p pair) float64 { return p.periocular }), nil)
	s.CoarseCut = stat.Quantile(1-coarseShare, stat.Empirical, sorted(impostor, func(p pair) float64 { return p.coarse }), nil)

	var start float64
	for _, c := range conditions {
		scores := sorted(c.impostor, func(p pair) float64 { return s.Iris.Standardise(p.iris) })
		top := scores[int(float64(len(scores))*(1-tailShare)):]
		scale := stat.Mean(top, nil) - top[0] // the maximum-likelihood exponential
		log.Printf("%s: %d impostor pairs, mean %.2f; the top 1%% runs from %.2f to %.2f with scale %.2f",
			c.name, len(scores), stat.Mean(scores, nil), top[0], top[len(top)-1], scale)
		start, s.Tail.Scale = max(start, top[0]), max(s.Tail.Scale, scale)
	}
	s.Tail.Origin = start + s.Tail.Scale*math.Log(tailShare)
	s.Weight, err = fusionWeight(s, genuine, impostor)
	return s, err
}

func sorted(pairs []pair, value func(pair) float64) []float64 {
	values := make([]float64, len(pairs))
	for i, p := range pairs {
		values[i] = value(p)
	}
	slices.Sort(values)
	return values
}

// fusionWeight fits a logistic regression that weighs both classes alike. A slight
// ridge keeps it finite when the iris alone separates them.
func fusionWeight(s match.Scorer, genuine, impostor []pair) (float64, error) {
	loss := func(gradient, w []float64) float64 {
		const ridge = 1e-5
		total := ridge * (w[1]*w[1] + w[2]*w[2])
		copy(gradient, []float64{0, 2 * ridge * w[1], 2 * ridge * w[2]})
		for class, pairs := range [][]pair{impostor, genuine} {
			sign, share := float64(2*class-1), 1/float64(len(pairs))
			for _, p := range pairs {
				x := [3]float64{1, s.Iris.Standardise(p.iris), s.Periocular.Standardise(p.periocular)}
				wrong := -sign * (w[0] + w[1]*x[1] + w[2]*x[2])
				total += share * (max(wrong, 0) + math.Log1p(math.Exp(-math.Abs(wrong))))
				for k := range gradient {
					gradient[k] -= share * sign * x[k] / (1 + math.Exp(-wrong))
				}
			}
		}
		return total
	}
	result, err := optimize.Minimize(optimize.Problem{
		Func: func(w []float64) float64 { return loss(nil, w) },
		Grad: func(gradient, w []float64) { loss(gradient, w) },
	}, []float64{-5, 1, 0}, &optimize.Settings{GradientThreshold: 1e-6}, nil)
	if err != nil {
		return 0, fmt.Errorf("fit the fusion: %w", err)
	}
	return max(0, result.X[2]/result.X[1]), nil
}
