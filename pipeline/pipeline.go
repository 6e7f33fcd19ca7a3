// Package pipeline turns an image of an eye into a template. Each stage has a subpackage.
package pipeline

import (
	"errors"
	"image"
	"runtime"

	"golang.org/x/sync/errgroup"

	"limbus/pipeline/destripe"
	"limbus/pipeline/eye"
	"limbus/pipeline/quality"
	"limbus/pipeline/screen"
	"limbus/pipeline/template"
	"limbus/pipeline/unwrap"
)

// Sample is an eye found in a frame.
type Sample struct {
	Image   *image.Gray // the frame, less any sensor lines
	Eye     eye.Eye
	Strip   *unwrap.Strip
	Quality quality.Report
	Screen  screen.Report // zero until Recognizer.Screen
}

// Printed reports whether a screened sample is taken for a paper print.
func (s *Sample) Printed() bool { return s.Screen.Printed(s.Image, s.Eye.Limbus.Circle) }

// Locate finds, unwraps and judges the eyes in a frame: at most two, the best first.
// With none, the error is quality.NoEye.
func (r *Recognizer) Locate(img *image.Gray) ([]*Sample, error) {
	img = destripe.Frame(img)
	eyes, err := r.segmenter.Segment(img)
	if err != nil {
		return nil, err
	}
	if len(eyes) == 0 {
		return nil, quality.NoEye
	}
	samples := make([]*Sample, len(eyes))
	for i, e := range eyes {
		samples[i] = newSample(img, e)
	}
	return samples, nil
}

func newSample(img *image.Gray, e eye.Eye) *Sample {
	strip := unwrap.RubberSheet(img, e)
	return &Sample{Image: img, Eye: e, Strip: strip, Quality: quality.Judge(img, e, strip)}
}

// Screen looks for lenses, prints and overlays, and notes them in the sample and its quality.
func (r *Recognizer) Screen(s *Sample) (err error) {
	if s.Screen, err = r.screener.Screen(s.Image, s.Eye.Limbus.Circle); err == nil {
		s.Quality.Screened(s.Screen.Lens, r.made.Discount(s.Screen.Overlay, template.Size/16))
	}
	return err
}

// deepFrom is the overlay from which the deep encoder is worth its time, which is four times the other's.
const deepFrom = 0.15

func (r *Recognizer) goesDeep(s *Sample) bool {
	return r.deep != nil && s.Screen.Overlay.All >= deepFrom
}

// Encode returns a sample's iris code, or quality.Featureless for one that could match strangers.
func (r *Recognizer) Encode(s *Sample) (template.Template, error) {
	t, err := r.EncodeLike(s, s)
	t.Overlay = s.Screen.Overlay
	return t, err
}

// EncodeLike encodes a sample as suits a screened one of the same eye, and gives it no overlay to pay for.
func (r *Recognizer) EncodeLike(s, screened *Sample) (template.Template, error) {
	if r.goesDeep(screened) {
		return r.encode(r.deep, s.Strip)
	}
	return r.encode(r.encoder, s.Strip)
}

func (r *Recognizer) encode(by encoder, strip *unwrap.Strip) (template.Template, error) {
	iris, err := by.Encode(strip)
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

// Extract screens and encodes a sample, however poor it is, and its quality then says whether to use the template.
// A featureless iris gives one that matches nothing. Given a second core, the iris is encoded as if bare while it is screened.
func (r *Recognizer) Extract(s *Sample) (t template.Template, err error) {
	var screening errgroup.Group
	early := min(runtime.GOMAXPROCS(0), runtime.NumCPU()) > 1
	if early {
		screening.Go(func() error { return r.Screen(s) })
		t, err = r.encode(r.encoder, s.Strip)
	} else if err := r.Screen(s); err != nil {
		return t, err
	}
	if err := screening.Wait(); err != nil {
		return template.Template{}, err
	}
	if !early || r.goesDeep(s) {
		t, err = r.Encode(s)
	}
	if errors.Is(err, quality.Featureless) {
		s.Quality.Refuse(quality.Featureless)
		return t, nil
	}
	t.Overlay = s.Screen.Overlay
	return t, err
}

// IrisTemplate takes the best eye in a frame through every stage but Describe.
func (r *Recognizer) IrisTemplate(img *image.Gray) (template.Template, *Sample, error) {
	samples, err := r.Locate(img)
	if err != nil {
		return template.Template{}, nil, err
	}
	t, err := r.Extract(samples[0])
	return t, samples[0], err
}

// Template takes the best eye in a frame through every stage.
func (r *Recognizer) Template(img *image.Gray) (template.Template, *Sample, error) {
	t, s, err := r.IrisTemplate(img)
	if err == nil && t.Bits() > 0 {
		t.Periocular, err = r.Describe(s)
	}
	return t, s, err
}
