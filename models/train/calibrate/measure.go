package main

import (
	"errors"
	"fmt"
	"slices"

	"limbus/capture"
	"limbus/internal/manifest"
	"limbus/internal/sim/scene"
	"limbus/internal/sim/synth"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/plane"
	"limbus/pipeline/quality"
	"limbus/pipeline/template"
)

const (
	// smallRadius is the iris radius of the shrunken copies, which stand for a cheap camera.
	smallRadius = 50
	// So many images of each eye are put under so many patterns of each family.
	overlaidImages, patterns = 3, 3
	// faint is the strength of one more pattern of each family, as a dull day or the dark frame leaves a reflection.
	faint = 0.3
	// describedImages of each eye are enough for the periocular scores, which cost ten times what the iris's do.
	describedImages = 8
)

// pair holds the raw scores of one comparison, the overlay on its probe, and the bits compared.
// The periocular score is 0 unless both images were described.
type pair struct {
	iris, periocular float64
	overlay          template.Overlay
	bits             int
}

// condition is the comparisons of one camera, used in one way.
type condition struct {
	name              string
	overlaid          bool // everyone shares a pattern
	genuine, impostor []pair
}

// eyes holds the templates of each eye.
type eyes [][]template.Template

// measure compares a manifest's images as they are and shrunken, singly and merged as enrolment
// merges them, since smoother codes give strangers higher scores. Then it does so under shared patterns.
func measure(r *pipeline.Recognizer, path string) ([]condition, error) {
	rows, err := manifest.Read(path)
	if err != nil {
		return nil, err
	}
	var whole, small eyes
	var few [][]*pipeline.Sample
	place := map[[2]string]int{}
	for _, row := range rows {
		img, err := capture.ReadImage(row.Path)
		if err != nil {
			return nil, err
		}
		key := [2]string{row.Subject, row.Eye}
		if _, seen := place[key]; !seen {
			place[key], whole, small, few = len(whole), append(whole, nil), append(small, nil), append(few, nil)
		}
		var descriptor []int8
		for k, set := range []eyes{whole, small} {
			t, sample, err := r.IrisTemplate(img)
			if err == nil && k == 0 && len(set[place[key]]) < describedImages {
				descriptor, err = r.Describe(sample)
			}
			t.Periocular = descriptor
			if errors.Is(err, quality.NoEye) {
				break
			} else if err != nil {
				return nil, err
			}
			i := place[key]
			if set[i] = append(set[i], t); k == 0 && len(few[i]) < overlaidImages {
				few[i] = append(few[i], sample)
			}
			by := max(1, sample.Eye.Limbus.R/smallRadius)
			img = plane.Sample(img, plane.Window{Step: by}, int(float64(img.Rect.Dx())/by), int(float64(img.Rect.Dy())/by)).Gray()
		}
	}
	conditions := []condition{
		whole.compare(r.Scorer(), path), whole.merged().compare(r.Scorer(), path+", merged"),
		small.compare(r.Scorer(), path+", small"), small.merged().compare(r.Scorer(), path+", small and merged"),
	}
	for _, family := range scene.Families {
		for seed := uint64(0); seed <= patterns && !family.HeldOut; seed++ {
			overlay := family.Draw(seed)
			if seed == patterns {
				overlay = overlay.Faded(faint)
			}
			c, err := overlaid(r, few, overlay)
			if err != nil {
				return nil, err
			}
			c.name = fmt.Sprintf("%s, %s %d", path, family.Name, seed)
			conditions = append(conditions, c)
		}
	}
	return conditions, nil
}

// overlaid enrols every eye under one pattern, and tries each image that no lens refuses against all the others.
func overlaid(r *pipeline.Recognizer, all [][]*pipeline.Sample, overlay *scene.Overlay) (condition, error) {
	c, marked := condition{overlaid: true}, make(eyes, len(all))
	var references []template.Template
	for i, samples := range all {
		for k, s := range samples {
			t, sample, err := r.IrisTemplate(overlay.On(s.Image, s.Eye, uint64(i*overlaidImages+k)))
			if err != nil && !errors.Is(err, quality.NoEye) {
				return c, err
			}
			if err == nil && sample.Quality.Match == "" {
				marked[i] = append(marked[i], t)
			}
		}
		references = append(references, match.Merge(marked[i]))
	}
	for i, probes := range marked {
		for k := range probes {
			c.impostor = appendPairs(c.impostor, r.Scorer(), &probes[k], slices.Concat(references[:i], references[i+1:]))
		}
	}
	return c, nil
}

// sharedBackdrop compares synthetic strangers who differ in nothing but the iris.
func sharedBackdrop(r *pipeline.Recognizer, backdrop uint64) (condition, error) {
	strangers := make(eyes, 100)
	for i := range strangers {
		t, _, err := r.IrisTemplate(synth.Backdrop(backdrop<<32+uint64(i), backdrop))
		if err == nil {
			strangers[i] = []template.Template{t}
		} else if !errors.Is(err, quality.NoEye) {
			return condition{}, err
		}
	}
	c := strangers.compare(r.Scorer(), fmt.Sprint("backdrop ", backdrop))
	c.overlaid = true
	return c, nil
}

// merged replaces each template by the merger of it and its eye's next two.
func (e eyes) merged() eyes {
	out := make(eyes, len(e))
	for i, samples := range e {
		twice := slices.Repeat(samples, 2)
		for k := range samples {
			out[i] = append(out[i], match.Merge(twice[k:k+min(3, len(samples))]))
		}
	}
	return out
}

func (e eyes) compare(raw match.Scorer, name string) condition {
	c := condition{name: name}
	for i, some := range e {
		for k := range some {
			c.genuine = appendPairs(c.genuine, raw, &some[k], some[:k])
			for _, others := range e[:i] {
				c.impostor = appendPairs(c.impostor, raw, &some[k], others)
			}
		}
	}
	return c
}

func appendPairs(pairs []pair, raw match.Scorer, a *template.Template, others []template.Template) []pair {
	for i := range others {
		if score, err := raw.Compare(a, &others[i]); err == nil && score.Bits > 0 {
			pairs = append(pairs, pair{score.Iris, score.Periocular, a.Overlay, score.Bits})
		}
	}
	return pairs
}
