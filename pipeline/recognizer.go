package pipeline

import (
	"errors"
	"fmt"
	"io"
	"os"

	"limbus/models"
	"limbus/pipeline/localize"
	"limbus/pipeline/match"
	"limbus/pipeline/periocular"
	"limbus/pipeline/screen"
)

// Options chooses the stages. Its zero value is the default recognition.
type Options struct {
	// Method is "cnn", "gabor" for an iris path with no trained weights, or any other name that ParseMethod takes.
	Method string `toml:"method" json:"method"`
	// Localizer is "daugman" or "hough".
	Localizer string `toml:"localizer" json:"localizer"`
	// Models is a folder of retrained models and their calibration, used in place of the embedded ones.
	Models string `toml:"models" json:"models"`
	// PeriocularModel is an ONNX file to use in place of the embedded one.
	PeriocularModel string `toml:"periocular_model" json:"periocular_model"`
}

// Validate checks the names, and that the method has a calibration. It loads no model.
func (o Options) Validate() (err error) {
	m, err := ParseMethod(o.Method)
	if err == nil {
		if _, missing := readCalibration(o.Models, m); errors.Is(missing, ErrUncalibrated) {
			err = missing
		}
	}
	if err != nil {
		err = fmt.Errorf("method: %w", err)
	}
	if _, unknown := localize.ByName(o.Localizer); unknown != nil {
		err = errors.Join(err, fmt.Errorf("localizer: %w", unknown))
	}
	return err
}

// Recognizer holds the stages. It is safe for concurrent use, and each call but Extract uses one core.
type Recognizer struct {
	method    Method
	segmenter segmenter
	screener  screen.Screener
	encoder   encoder
	deep      encoder // gives the same bits for a covered iris; nil unless the encoder has one
	describer *periocular.Describer
	made      Calibration
	fallback  *Recognizer
	loaded    []io.Closer
	sessions  map[string]*models.Session // by digest, and shared with the fallback
}

// New loads the stages that the options choose, and their calibration. Without one, the error is ErrUncalibrated.
func New(o Options) (*Recognizer, error) {
	r, err := Uncalibrated(o)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(r.made.load(o.Models, r.method), r.loadFallback(o.Models)); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// ForTrial is New where the method has a calibration, and Uncalibrated where it has none.
// It is for measuring, never for deciding.
func ForTrial(o Options) (*Recognizer, error) {
	r, err := New(o)
	if errors.Is(err, ErrUncalibrated) {
		return Uncalibrated(o)
	}
	return r, err
}

// Uncalibrated loads the stages alone, for training. Its scores are raw, and none reaches a threshold.
func Uncalibrated(o Options) (_ *Recognizer, err error) {
	r := &Recognizer{sessions: map[string]*models.Session{}}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	if r.method, err = ParseMethod(o.Method); err != nil {
		return nil, err
	}
	if err := r.loadSegmenter(o); err != nil {
		return nil, err
	}
	if r.screener.Model, _, err = r.open(o, "screener.onnx"); err != nil {
		return nil, err
	}
	iris, deep, err := r.loadEncoder(o)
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
	r.made = uncalibrated(iris, deep, models.Digest(onnx))
	return r, nil
}

// Method returns the stages that r is made of.
func (r *Recognizer) Method() Method { return r.method }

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
