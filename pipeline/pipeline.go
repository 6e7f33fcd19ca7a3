// Package pipeline turns an image of an eye into a template. Each stage has a subpackage.
package pipeline

import (
	"errors"
	"image"

	"limbus/pipeline/eye"
	"limbus/pipeline/quality"
	"limbus/pipeline/template"
	"limbus/pipeline/unwrap"
)

// Sample is an eye found in a frame.
type Sample struct {
	Image   *image.Gray
	Eye     eye.Eye
	Strip   *unwrap.Strip
	Quality quality.Report
}

// Locate finds, unwraps and judges the eyes in a frame: at most two, the best first.
// With none, the error is quality.NoEye.
func (r *Recognizer) Locate(img *image.Gray) ([]*Sample, error) {
	eyes, err := r.segmenter.Segment(img)
	if err != nil {
		return nil, err
	}
	if len(eyes) == 0 {
		return nil, quality.NoEye
	}
	samples := make([]*Sample, len(eyes))
	for i, e := range eyes {
		strip := unwrap.RubberSheet(img, e)
		samples[i] = &Sample{Image: img, Eye: e, Strip: strip, Quality: quality.Judge(img, e, strip)}
	}
	return samples, nil
}

// Encode returns a sample's iris code, or quality.Featureless for one that could match strangers.
func (r *Recognizer) Encode(s *Sample) (template.Template, error) {
	iris, err := r.encoder.Encode(s.Strip)
	if err == nil && !r.made.Distinctive(&iris) {
		return template.Template{Version: r.Version()}, quality.Featureless
	}
	return template.Template{Version: r.Version(), Iris: iris}, err
}

// Describe returns a sample's periocular descriptor. A Fallback has none.
func (r *Recognizer) Describe(s *Sample) ([]int8, error) {
	if r.describer == nil {
		return nil, nil
	}
	return r.describer.Describe(s.Image, s.Eye)
}

// Template takes the best eye in a frame through every stage, however poor it is.
// A featureless iris gives a template that matches nothing, and is marked so in the sample's quality.
func (r *Recognizer) Template(img *image.Gray) (template.Template, *Sample, error) {
	samples, err := r.Locate(img)
	if err != nil {
		return template.Template{}, nil, err
	}
	s := samples[0]
	t, err := r.Encode(s)
	if errors.Is(err, quality.Featureless) {
		s.Quality.Refuse(quality.Featureless)
		return t, s, nil
	}
	if err == nil {
		t.Periocular, err = r.Describe(s)
	}
	return t, s, err
}
