package eval

import (
	"context"
	"errors"
	"fmt"

	"limbus/internal/manifest"
	"limbus/pipeline/catalog"
)

// A Likeness is how one method scores images against the first of them.
type Likeness struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"` // of an eye's features
	// Scores has one for each image after the first, nil where either gave no features.
	Scores []*float32 `json:"scores"`
}

// AgainstFirst scores each image against the first, by each entry. Training is as for Compare.
func AgainstFirst(ctx context.Context, entries []*catalog.Entry, paths []string, training []manifest.Row) ([]Likeness, error) {
	if len(paths) < 2 {
		return nil, errors.New("comparing takes at least two images")
	}
	if len(paths) > MaxImages {
		return nil, fmt.Errorf("%d images are more than the limit of %d", len(paths), MaxImages)
	}
	// The first image has a session to itself, so that only its pairs count.
	s, rows := &set{acrossSessions: true}, make([]manifest.Row, len(paths))
	for i, path := range paths {
		rows[i].Path = path
		s.images = append(s.images, labelled{Row: rows[i], session: min(i, 1)})
	}
	var o Options
	o.quiet()
	if err := teach(ctx, entries, training, rows, o); err != nil {
		return nil, err
	}
	contestants, err := extract(ctx, entries, s, func() {})
	if err != nil {
		return nil, err
	}
	if unreadable := s.failures(); len(unreadable) > 0 {
		return nil, errors.New(unreadable[0].Detail)
	}
	all := make([]Likeness, len(entries))
	for i, k := range contestants {
		trials, err := k.score(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", k.Name, err)
		}
		all[i] = Likeness{Name: k.Name, Bytes: k.meanSize(), Scores: make([]*float32, len(trials))}
		for n, t := range trials {
			if !t.failed() {
				all[i].Scores[n] = &t.score
			}
		}
	}
	return all, nil
}
