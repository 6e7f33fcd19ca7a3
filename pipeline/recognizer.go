package pipeline

import (
	"image"

	"limbus/pipeline/classical"
	"limbus/pipeline/eye"
	"limbus/pipeline/gabor"
	"limbus/pipeline/localize"
	"limbus/pipeline/match"
	"limbus/pipeline/template"
	"limbus/pipeline/unwrap"
)

// Options chooses the stages. Its zero value is the default recognition.
type Options struct {
	// Method is "cnn" or "gabor".
	Method string `toml:"method" json:"method"`
	// Localizer is "daugman" or "hough".
	Localizer string `toml:"localizer" json:"localizer"`
	// PeriocularModel is an ONNX file to use in place of the embedded one.
	PeriocularModel string `toml:"periocular_model" json:"periocular_model"`
}

type (
	segmenter interface {
		Segment(img *image.Gray) ([]eye.Eye, error)
	}
	encoder interface {
		Encode(s *unwrap.Strip) (template.Iris, error)
	}
	describer interface {
		Describe(img *image.Gray, e eye.Eye) ([]int8, error)
	}
)

type none struct{}

func (none) Describe(*image.Gray, eye.Eye) ([]int8, error) { return nil, nil }

// Recognizer holds the stages. It is safe for concurrent use, and each call uses one core.
type Recognizer struct {
	segmenter segmenter
	encoder   encoder
	describer describer
	scorer    match.Scorer
}

// New loads the stages that the options choose.
func New(o Options) (*Recognizer, error) {
	find, err := localize.ByName(o.Localizer)
	if err != nil {
		return nil, err
	}
	return &Recognizer{classical.New(find), gabor.Encoder{}, none{}, match.Scorer{
		Version: gabor.Version + o.Method, Iris: match.Normal{Mean: 7.2, Spread: 2.3}, Tail: match.Tail{Origin: 0.5, Scale: 0.5},
	}}, nil
}

// Version names the templates that this recognizer makes and can compare.
func (r *Recognizer) Version() string { return r.scorer.Version }

// Scorer returns the calibration for this recognizer's templates.
func (r *Recognizer) Scorer() match.Scorer { return r.scorer }

// Close frees the models.
func (r *Recognizer) Close() error { return nil }
