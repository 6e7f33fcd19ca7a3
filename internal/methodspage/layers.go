package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"limbus/internal/eval"
	"limbus/pipeline"
	"limbus/pipeline/compare/region"
	"limbus/pipeline/periocular"
)

func layersSection(ctx context.Context, s *study) (pictures string, err error) {
	rows := [][]string{{"network", "set", "distance", "image", "first convolution", "best", "at layer", "last layer"}}
	for _, n := range paperNetworks {
		path := s.network(n.file)
		if path == "" {
			rows = append(rows, []string{n.title, "not measured", "", "", "", "", "", ""})
			continue
		}
		for _, u := range subsets[:2] {
			sweep, err := s.sweep(ctx, path, u)
			if err != nil {
				return "", err
			}
			last := len(sweep.Layers) - 1
			for _, distance := range region.Distances {
				best, eer := sweep.Best(distance), func(l int) string { return eval.Percent(sweep.Layers[l].EER[distance]) }
				at := fmt.Sprintf("%d of %d, `%s`", best.Number, last+1, best.Name)
				rows = append(rows, []string{n.title, u.title, distance, eer(0), eer(min(1, last)), eer(best.Number - 1), at, eer(last)})
			}
			title := "EER by layer: " + n.title + ", " + u.title
			link, err := s.picture("layers-"+n.file+"-"+strings.ToLower(u.title)+".png", title, func(path string) error { return sweep.WritePlot(path, title) })
			if err != nil {
				return "", err
			}
			pictures += link
		}
	}
	return table(rows...) + "\n" + pictures, nil
}

// sweep is "limbus eval --protocol paper --sweep".
func (s *study) sweep(ctx context.Context, path string, u subset) (_ *eval.Sweep, err error) {
	rows, err := u.rows(s)
	if err != nil {
		return nil, err
	}
	network, err := periocular.OpenNetwork(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, network.Close()) }()
	r, err := pipeline.Uncalibrated(s.options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	return eval.SweepLayers(ctx, r, network, rows, eval.Options{FewImpostors: true})
}
