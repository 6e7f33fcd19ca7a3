package classical

import (
	"image"
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// maskCells is the iris's radius in the mask, fine enough to hold single lashes.
const maskCells = 80

// visible returns the mask of the open eye: between the lids, inside the frame,
// and neither much darker (lashes) nor much brighter (glints) than the iris.
func visible(img *image.Gray, e *eye.Eye, open lids) (*plane.Plane, plane.Window) {
	const darkSpreads, brightSpreads = 3.5, 5.5
	v := look(img, e.Limbus.Circle, maskCells, 1.1).logarithm()
	tone := measureTone(v, e, open)
	peaks, glintless := sweep(v.Plane, 1, 1, brighter), opened(v.Plane, 5, 5)
	mask := plane.New(v.W, v.H)
	for j := range v.H {
		for i := range v.W {
			x, y := v.window.ToImage(float64(i), float64(j))
			depth := open.depth(x, y)
			if depth < 0 || !image.Pt(int(math.Round(x)), int(math.Round(y))).In(img.Rect) {
				continue
			}
			at := j*v.W + i
			if across := acrossIris(e, x, y); across > 0.06 && across < 1 {
				usual := tone.level(across)
				lash := usual-float64(v.Pix[at]) > darkSpreads*tone.spread
				glint := float64(peaks.Pix[at])-max(usual, float64(glintless.Pix[at])) > brightSpreads*tone.spread
				if lash || glint {
					continue
				}
			}
			mask.Pix[at] = 1
		}
	}
	return mask, v.window
}

// acrossIris returns about 0 on the pupil's edge and 1 on the limbus.
func acrossIris(e *eye.Eye, x, y float64) float64 {
	in, out := beyond(e.Pupil, x, y), beyond(e.Limbus, x, y)
	return in / max(in-out, 1)
}

// beyond returns how far a point lies outside b.
func beyond(b eye.Boundary, x, y float64) float64 {
	dx, dy := x-b.X, y-b.Y
	r := math.Sqrt(dx*dx+dy*dy) + 1e-9
	return r - b.Radius(dx/r, dy/r)
}

const toneRings = 12

// tone is the iris's usual brightness from the pupil to the limbus, and the
// spread of its texture about that.
type tone struct {
	rings  [toneRings]float64
	spread float64
}

func (t *tone) level(across float64) float64 { return t.rings[min(int(across*toneRings), toneRings-1)] }

// measureTone reads the lower part of the iris, which lashes seldom reach.
func measureTone(v view, e *eye.Eye, open lids) (t tone) {
	const rays, from, to, madToSpread, leastSpread = 48, -0.2, math.Pi + 0.2, 1.48, 0.03
	var rings [toneRings][]float64
	for n := range rays {
		angle := from + (to-from)*float64(n)/(rays-1)
		px, py := e.Pupil.Point(angle)
		lx, ly := e.Limbus.Point(angle)
		for k := range rings {
			across := (float64(k) + 0.5) / toneRings
			if x, y := px+across*(lx-px), py+across*(ly-py); open.depth(x, y) > 0 {
				rings[k] = append(rings[k], v.At(v.window.ToCell(x, y)))
			}
		}
	}
	var deviations []float64
	for k, ring := range rings {
		t.rings[k] = quantile(ring, 0.5)
		for _, value := range ring {
			deviations = append(deviations, math.Abs(value-t.rings[k]))
		}
	}
	t.spread = max(madToSpread*quantile(deviations, 0.5), leastSpread)
	return t
}
