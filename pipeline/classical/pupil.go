package classical

import (
	"image"
	"math"
	"slices"

	"limbus/pipeline/eye"
	"limbus/pipeline/localize"
)

var (
	coarseRays = fan(32, 0, 2*math.Pi)
	fineRays   = fan(96, 0, 2*math.Pi)
)

// pupils localizes a circle about each dark blob and returns those most like a pupil.
func (s *Segmenter) pupils(img *image.Gray) []candidate {
	const cells, keep, rival = 12, 3, 0.4
	var all []candidate
	for _, blob := range blobs(img) {
		v := look(img, blob.Circle, cells, 2.2)
		at := v.toCells(blob.Circle)
		search := localize.Search{X: at.X, Y: at.Y, Reach: 7, MinR: 0.55 * cells, MaxR: 1.6 * cells, Limit: 0.6}
		// Erasing large glints also joins the lashes to the pupil, so both ways are tried.
		light, heavy := v.with(opened(v.Plane, 1, 1)).logarithm(), v.with(opened(v.Plane, 3, 3)).logarithm()
		for _, p := range []view{light, heavy} {
			if c, strength := s.find(p.Plane, search); strength > 0 {
				all = append(all, candidate{v.toImage(c), pupilScore(light, heavy, c)})
			}
		}
	}
	all = best(all, keep)
	if len(all) == 0 {
		return nil
	}
	least := max(rival*all[0].score, minConfidence)
	return slices.DeleteFunc(all, func(c candidate) bool { return c.score < least })
}

// pupilScore says from 0 to 1 how well c parts an evenly dark inside from a
// brighter outside, on logarithmic views.
func pupilScore(v, glintless view, c eye.Circle) float64 {
	// The outside is read twice, since a ring of glints is bright only nearby.
	const gap, halfScore, slack = 1.5, 0.25, 0.2
	var inside, rises []float64
	for _, d := range coarseRays {
		inside = append(inside, glintless.ray(c, d, 0.3*c.R), glintless.ray(c, d, 0.6*c.R), glintless.ray(c, d, 0.8*c.R))
		outside := min(v.ray(c, d, c.R+gap), v.ray(c, d, 2.2*c.R)+slack)
		rises = append(rises, outside-v.ray(c, d, c.R-gap))
	}
	unevenness := quantile(inside, 0.5) - quantile(inside, 0.05)
	contrast := max((quantile(rises, 0.25)+quantile(rises, 0.45))/2-unevenness/2, 0)
	return contrast / (contrast + halfScore)
}

// exactPupil localizes the pupil at a finer scale and fits its oval to the edge.
// Support is the share of the oval that lies on a clear edge.
func (s *Segmenter) exactPupil(img *image.Gray, rough eye.Circle, open lids) (pupil eye.Boundary, support float64) {
	const cells, reach, tolerance = 28, 4, 1.2
	v := look(img, rough, cells, 1.5)
	v = v.with(blurred(v.Plane, 1, 1))
	at := v.toCells(rough)
	dark := min(v.ring(at, 0.6*cells, 0.3), v.ring(at, 0.85*cells, 0.3))
	contrast := max(v.ring(at, 1.25*cells, 0.5)-dark, 1)
	// Capping the view below the iris's grey silences glints and lashes seen against the iris.
	for i, grey := range v.Pix {
		v.Pix[i] = min(grey, float32(dark+0.7*contrast))
	}
	weight := open.weight(v)
	c, _ := s.find(v.Plane, localize.Search{X: at.X, Y: at.Y, Reach: 6, MinR: cells - 6, MaxR: cells + 4, Weight: weight})
	points := edgePoints(v, weight, c, reach, contrast/4)
	pupil = fitOval(c, points, stiffness{centre: 0.001, oval: 0.06}, tolerance)
	for _, p := range points {
		miss := beyond(pupil, c.X+(c.R+p.offset)*p.cos, c.Y+(c.R+p.offset)*p.sin)
		support += p.weight * ramp(math.Abs(miss), tolerance, tolerance/2) / float64(len(fineRays))
	}
	return pupil.InImage(v.window), support
}
