package codes

import "limbus/pipeline/texture"

// laplacian is Wildes' representation, reduced to signs: four octaves of a Laplacian-of-Gaussian pyramid, each the
// difference of two blurs. No level is decimated along the angle, so that a rotation stays a shift.
func laplacian(t *texture.Texture, w *writer) {
	// The finest level is mostly noise unless it is first smoothed to the spacing of the code's columns.
	level, cover := around(&t.Detail, binomial, 1), blurred(&t.Visible, 1)
	for octave, rings := range [...]int{28, 22, 10, 4} {
		coarser := blurred(level, 1<<octave)
		for y := range level {
			for x := range level[y] {
				level[y][x] -= coarser[y][x]
			}
		}
		w.rings(rings, cover, level)
		level, cover = coarser, blurred(cover, 1<<octave)
	}
}
