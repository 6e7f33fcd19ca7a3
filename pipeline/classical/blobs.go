package classical

import (
	"cmp"
	"image"
	"math"
	"slices"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// A candidate is a circle that may be a pupil.
type candidate struct {
	eye.Circle
	score float64
}

// best returns up to n candidates, best first, no two of which are the same circle.
func best(all []candidate, n int) (kept []candidate) {
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range all {
		same := func(k candidate) bool {
			return distance(k.Circle, c.Circle) < 0.6*max(k.R, c.R) && max(k.R, c.R) < 1.3*min(k.R, c.R)
		}
		if len(kept) < n && !slices.ContainsFunc(kept, same) {
			kept = append(kept, c)
		}
	}
	return kept
}

// blobs returns the places most evenly darker than their surroundings, over
// all the sizes that a pupil can have.
func blobs(img *image.Gray) []candidate {
	const step, lastStep, perLevel, inAll = 4, 32, 4, 8
	w := plane.Window{X: (step - 1) / 2.0, Y: (step - 1) / 2.0, Step: step}
	level := view{plane.Sample(img, w, img.Rect.Dx()/step, img.Rect.Dy()/step), w}
	var all []candidate
	for ; level.window.Step <= lastStep && min(level.W, level.H) >= 4; level = level.halved() {
		level = level.with(opened(level.Plane, 1, 1))
		logs := level.logarithm()
		spots := append(darkSpots(logs, 3), darkSpots(logs, 4.3)...)
		if level.window.Step == lastStep {
			spots = append(spots, darkSpots(logs, 5.5)...)
		}
		all = append(all, best(spots, perLevel)...)
	}
	return best(all, inAll)
}

// darkSpots compares each cell's neighbourhood with eight cells on a ring about
// it, and returns the peaks of that contrast.
func darkSpots(v view, ring float64) (spots []candidate) {
	const minContrast, fill = 0.05, 0.75
	far, near := int(ring), int(math.Round(ring/math.Sqrt2))
	around := [...]image.Point{{far, 0}, {-far, 0}, {0, far}, {0, -far}, {near, near}, {near, -near}, {-near, near}, {-near, -near}}
	core := blurred(v.Plane, far-2, far-2)
	contrast := make([]float32, len(v.Pix))
	for y := 1; y < v.H-1; y++ {
		for x := 1; x < v.W-1; x++ {
			// The darkest three sides decide, but a lid may hide one or two of them.
			low := [3]uint32{math.MaxUint32, math.MaxUint32, math.MaxUint32}
			for _, d := range &around {
				b := math.Float32bits(v.Pix[min(max(y+d.Y, 0), v.H-1)*v.W+min(max(x+d.X, 0), v.W-1)])
				low[0], b = min(low[0], b), max(low[0], b)
				low[1], b = min(low[1], b), max(low[1], b)
				low[2] = min(low[2], b)
			}
			sides := math.Float32frombits(low[0]) + math.Float32frombits(low[1]) + 2*math.Float32frombits(low[2])
			contrast[y*v.W+x] = sides/4 - core.Pix[y*v.W+x]
		}
	}
	for i, c := range contrast {
		if c > minContrast && c > contrast[i-1] && c >= contrast[i+1] && c > contrast[i-v.W] && c >= contrast[i+v.W] {
			at := eye.Circle{X: float64(i % v.W), Y: float64(i / v.W), R: fill * ring}
			spots = append(spots, candidate{v.toImage(at), float64(c)})
		}
	}
	return spots
}
