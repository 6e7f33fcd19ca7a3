package eval

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"limbus/pipeline/match"
)

// The comparators, whose accuracy is reported side by side.
const (
	fused = iota
	iris
	periocular
	comparators
)

// A trial is a pair of images, a < b, and one comparator's score. MaxImages keeps a and b in range.
type trial struct {
	a, b  uint16
	score float32
}

func newTrial(a, b int, score float64) trial {
	return trial{uint16(a), uint16(b), float32(score)} //nolint:gosec // Below MaxImages.
}

// failed reports whether the trial is a genuine pair with a failed image, which is below every threshold.
func (t trial) failed() bool { return math.IsInf(float64(t.score), -1) }

// scores holds each comparator's trials.
type scores [comparators][]trial

// partners calls do with each image after a that makes a trial with it.
func (s *set) partners(a int, do func(b int, scored bool)) {
	for b := a + 1; b < len(s.images); b++ {
		x, y := &s.images[a], &s.images[b]
		if scored := x.failure == nil && y.failure == nil; s.counts(a, b) && (scored || x.eye == y.eye) {
			do(b, scored)
		}
	}
}

func compare(ctx context.Context, s *set, scorer match.Scorer, step func()) (*scores, error) {
	starts := make([]int, len(s.images)+1)
	for a := range s.images {
		starts[a+1] = starts[a]
		s.partners(a, func(int, bool) { starts[a+1]++ })
	}
	var all scores
	for c := range all {
		all[c] = make([]trial, starts[len(s.images)])
	}
	return &all, inParallel(ctx, len(s.images), func(a int) (err error) {
		defer step()
		next := starts[a]
		s.partners(a, func(b int, scored bool) {
			score := match.Score{Fused: math.Inf(-1), Iris: math.Inf(-1), Periocular: math.Inf(-1)}
			if scored && err == nil {
				score, err = scorer.Compare(&s.images[a].template, &s.images[b].template)
			}
			for c, value := range [comparators]float64{fused: score.Fused, iris: score.Iris, periocular: score.Periocular} {
				all[c][next] = newTrial(a, b, value)
			}
			next++
		})
		return err
	})
}

// WriteScores writes the fused scores as CSV, "a,b,score": zero-based data rows with a < b, in order.
// Pairs with a failed image are left out.
func (e *Evaluation) WriteScores(w io.Writer) error {
	slices.SortFunc(e.scores[fused], func(x, y trial) int { return cmp.Or(cmp.Compare(x.a, y.a), cmp.Compare(x.b, y.b)) })
	out := bufio.NewWriter(w) // It keeps its first error for Flush.
	_, _ = out.WriteString("a,b,score\n")
	for _, t := range e.scores[fused] {
		if t.failed() {
			continue
		}
		line := append(strconv.AppendUint(out.AvailableBuffer(), uint64(t.a), 10), ',')
		line = append(strconv.AppendUint(line, uint64(t.b), 10), ',')
		_, _ = out.Write(append(strconv.AppendFloat(line, float64(t.score), 'f', -1, 32), '\n'))
	}
	return out.Flush()
}
