package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"os"

	"limbus/models"
	"limbus/pipeline/classical"
	"limbus/pipeline/encode"
	"limbus/pipeline/eye"
	"limbus/pipeline/gabor"
	"limbus/pipeline/localize"
	"limbus/pipeline/match"
	"limbus/pipeline/periocular"
	"limbus/pipeline/segment"
	"limbus/pipeline/template"
	"limbus/pipeline/unwrap"
)

// Options chooses the stages. Its zero value is the default recognition.
type Options struct {
	// Method is "cnn", or "gabor" for an iris path with no trained weights.
	Method string `toml:"method" json:"method"`
	// Localizer is "daugman" or "hough".
	Localizer string `toml:"localizer" json:"localizer"`
	// Models is a folder of retrained models and their calibration, used in place of the embedded ones.
	Models string `toml:"models" json:"models"`
	// PeriocularModel is an ONNX file to use in place of the embedded one.
	PeriocularModel string `toml:"periocular_model" json:"periocular_model"`
}

func (o Options) method() string { return cmp.Or(o.Method, "cnn") }

// Recognizer holds the stages. It is safe for concurrent use, and each call uses one core.
type Recognizer struct {
	segmenter interface {
		Segment(img *image.Gray) ([]eye.Eye, error)
	}
	encoder interface {
		Encode(s *unwrap.Strip) (template.Iris, error)
	}
	describer *periocular.Describer
	made      Calibration
	fallback  *Recognizer
	loaded    []io.Closer
}

// New loads the stages that the options choose, and their calibration.
func New(o Options) (*Recognizer, error) {
	r, err := Uncalibrated(o)
	if err != nil {
		return nil, err
	}
	r.fallback = &Recognizer{segmenter: r.segmenter, encoder: gabor.Encoder{}, made: uncalibrated(gabor.Version, "")}
	if err := errors.Join(r.made.load(o.Models, o.method()), r.fallback.made.load("", "gabor")); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Uncalibrated loads the stages alone, for training. Its scores are raw, and none reaches a threshold.
func Uncalibrated(o Options) (_ *Recognizer, err error) {
	r := &Recognizer{}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	iris, err := r.loadIris(o)
	if err != nil {
		return nil, err
	}
	onnx := models.Periocular
	if o.PeriocularModel != "" {
		if onnx, err = os.ReadFile(o.PeriocularModel); err != nil {
			return nil, err
		}
	}
	if r.describer, err = periocular.New(onnx); err != nil {
		return nil, fmt.Errorf("periocular model: %w", err)
	}
	r.loaded = append(r.loaded, r.describer)
	r.made = uncalibrated(iris, models.Digest(onnx))
	return r, nil
}

// loadIris sets the segmenter and the encoder, and returns the version of their codes.
func (r *Recognizer) loadIris(o Options) (version string, err error) {
	find, err := localize.ByName(o.Localizer)
	if err != nil {
		return "", err
	}
	switch o.method() {
	case "gabor":
		r.segmenter, r.encoder = classical.New(find), gabor.Encoder{}
		return gabor.Version, nil
	case "cnn":
		var sessions [3]*models.Session
		var onnx []byte
		for i, name := range []string{"finder.onnx", "segmenter.onnx", "encoder.onnx"} {
			if onnx, err = models.Read(o.Models, name); err != nil {
				return "", err
			}
			if sessions[i], err = models.Open(onnx); err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
			r.loaded = append(r.loaded, sessions[i])
		}
		r.segmenter = segment.Segmenter{Finder: sessions[0], Mapper: sessions[1], Localize: find}
		r.encoder = encode.Encoder{Model: sessions[2]}
		return "cnn-" + models.Digest(onnx), nil // the encoder's: any segmenter's strips suit it
	}
	return "", fmt.Errorf("unknown method %q: choose cnn or gabor", o.Method)
}

// Fallback returns a recognizer with r's segmenter, the Gabor encoder and no periocular model.
// Its templates outlive every change of models. It is closed with r.
func (r *Recognizer) Fallback() *Recognizer { return r.fallback }

// Version names the templates that this recognizer makes and can compare.
func (r *Recognizer) Version() string { return r.made.Version }

// Scorer compares this recognizer's templates.
func (r *Recognizer) Scorer() match.Scorer { return r.made.Scorer }

// Calibration returns the scorer together with the models it holds for.
func (r *Recognizer) Calibration() Calibration { return r.made }

// Close frees the models.
func (r *Recognizer) Close() (err error) {
	for _, model := range r.loaded {
		err = errors.Join(err, model.Close())
	}
	r.loaded = nil
	return err
}
