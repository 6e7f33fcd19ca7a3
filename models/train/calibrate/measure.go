package main

import (
	"errors"
	"slices"

	"limbus/capture"
	"limbus/internal/manifest"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/plane"
	"limbus/pipeline/quality"
	"limbus/pipeline/template"
)

// smallRadius is the iris radius of the shrunken copies, which stand for a cheap camera.
const smallRadius = 50

// pair holds the raw scores of one comparison.
type pair struct{ iris, periocular, coarse float64 }

// condition is the comparisons of one camera, used in one way.
type condition struct {
	name              string
	genuine, impostor []pair
}

// eyes holds the templates of each eye.
type eyes [][]template.Template

// measure compares a manifest's images as they are and shrunken, singly and merged as enrolment
// merges them, since smoother codes give strangers higher scores.
func measure(r *pipeline.Recognizer, path string) ([]condition, error) {
	rows, err := manifest.Read(path)
	if err != nil {
		return nil, err
	}
	var whole, small eyes
	place := map[[2]string]int{}
	for _, row := range rows {
		img, err := capture.ReadImage(row.Path)
		if err != nil {
			return nil, err
		}
		key := [2]string{row.Subject, row.Eye}
		if _, seen := place[key]; !seen {
			place[key], whole, small = len(whole), append(whole, nil), append(small, nil)
		}
		for _, set := range []eyes{whole, small} {
			t, sample, err := r.Template(img)
			if errors.Is(err, quality.NoEye) {
				break
			} else if err != nil {
				return nil, err
			}
			set[place[key]] = append(set[place[key]], t)
			by := max(1, sample.Eye.Limbus.R/smallRadius)
			img = plane.Sample(img, plane.Window{Step: by}, int(float64(img.Rect.Dx())/by), int(float64(img.Rect.Dy())/by)).Gray()
		}
	}
	return []condition{
		whole.compare(r.Scorer(), path), whole.merged().compare(r.Scorer(), path+", merged"),
		small.compare(r.Scorer(), path+", small"), small.merged().compare(r.Scorer(), path+", small and merged"),
	}, nil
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
			pairs = append(pairs, pair{score.Iris, score.Periocular, match.Coarse(&a.Iris, &others[i].Iris)})
		}
	}
	return pairs
}
