package eval

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// A ranking is one comparator's trials from the highest score to the lowest.
type ranking struct {
	set               *set
	trials            []trial
	genuine, impostor int
}

// rank sorts the trials in place.
func rank(s *set, trials []trial) *ranking {
	slices.SortFunc(trials, func(x, y trial) int {
		if x.score != y.score {
			return cmp.Compare(y.score, x.score)
		}
		return cmp.Or(cmp.Compare(x.a, y.a), cmp.Compare(x.b, y.b))
	})
	r := &ranking{set: s, trials: trials}
	for _, t := range trials {
		if s.genuine(t) {
			r.genuine++
		}
	}
	r.impostor = len(trials) - r.genuine
	return r
}

// An outcome stands for a number of trials of one kind and score.
type outcome struct {
	trial
	genuine bool
	count   int
}

// outcomes yields every trial, from the highest score down.
func (r *ranking) outcomes(yield func(outcome) bool) {
	for _, t := range r.trials {
		if !yield(outcome{t, r.set.genuine(t), 1}) {
			return
		}
	}
}

// thinned returns outcomes whose number grows with the logarithm of the trials'. It keeps all of the highest
// impostors and the lowest genuine trials, and of the others one in 2, 4, 8 and so on, so that no count of errors
// is off by more than one part in exact/2.
func (r *ranking) thinned(exact int) []outcome {
	var kept []outcome
	impostors, genuine := 0, r.genuine
	for o := range r.outcomes {
		worse := impostors // trials of this kind that become errors sooner
		if o.genuine {
			genuine--
			worse = genuine
		} else {
			impostors++
		}
		if o.count = 1 << bits.Len(uint(worse/exact)); worse%o.count == 0 { //nolint:gosec // Not negative.
			kept = append(kept, o)
		}
	}
	return kept
}

func totals(outcomes []outcome) (genuine, impostor int) {
	for _, o := range outcomes {
		if o.genuine {
			genuine += o.count
		} else {
			impostor += o.count
		}
	}
	return genuine, impostor
}

// errorCounts are the errors made by accepting the scores above a threshold.
type errorCounts struct {
	threshold                float32
	falseMatches, nonMatches int
}

// sweep lowers the threshold through ranked outcomes, of which genuine are genuine. Equal scores move together.
func sweep(outcomes iter.Seq[outcome], genuine int) iter.Seq[errorCounts] {
	return func(yield func(errorCounts) bool) {
		at := errorCounts{threshold: float32(math.Inf(1)), nonMatches: genuine}
		for o := range outcomes {
			if o.score != at.threshold {
				if at.threshold = o.score; !yield(at) || o.failed() {
					return
				}
			}
			if o.genuine {
				at.nonMatches -= o.count
			} else {
				at.falseMatches += o.count
			}
		}
		at.threshold = float32(math.Inf(-1))
		yield(at)
	}
}
