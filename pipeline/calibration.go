package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"

	"limbus/models"
	"limbus/pipeline/match"
)

// ErrUncalibrated is returned for a method whose strangers' scores have not been measured. It has no threshold.
var ErrUncalibrated = errors.New("no calibration")

var errOtherEncoder = errors.New("was fitted to the encoder")

// Calibration is the file METHOD.json: a scorer, and the models that it was fitted to.
type Calibration struct {
	IrisModel       string `json:"iris_model"`
	DeepModel       string `json:"deep_model,omitempty"`
	PeriocularModel string `json:"periocular_model"`
	match.Scorer
}

// These are for a calibration that names none: its codes may take any overlay for identity.
const unprovenOverlayCost, unprovenOverlayFloor = 200, 0.15

// unreachable is the tail of an uncalibrated scorer: it puts every threshold above every score.
var unreachable = match.Tail{Origin: math.MaxFloat32, Scale: 1}

// Fitted reports whether the scorer has a threshold that a score can reach.
func (c Calibration) Fitted() bool { return c.Tail != unreachable }

func (c Calibration) encoders() string { return strings.TrimSuffix(c.IrisModel+"+"+c.DeepModel, "+") }

func uncalibrated(iris, deep, periocular string) Calibration {
	raw := match.Normal{Spread: 1}
	c := Calibration{iris, deep, periocular, match.Scorer{Version: iris, Iris: raw, Periocular: raw, Tail: unreachable}}
	if periocular != "" {
		c.Version += "+" + periocular
	}
	return c
}

func readCalibration(dir string, m Method) ([]byte, error) {
	data, err := models.Read(dir, m.String()+".json")
	if missing, ok := errors.AsType[*fs.PathError](err); ok && missing.Op == "open" && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w for %q, so it has no safe threshold: make %[2]s.json in the models folder, as docs/research/methods.md shows", ErrUncalibrated, m)
	}
	return data, err
}

// load reads the scorer for c's models. A periocular model that it was not fitted to has no say in decisions.
func (c *Calibration) load(dir string, m Method) error {
	name := m.String() + ".json"
	data, err := readCalibration(dir, m)
	if err != nil {
		return err
	}
	file := Calibration{Scorer: match.Scorer{OverlayCost: unprovenOverlayCost, OverlayFloor: unprovenOverlayFloor}}
	if err := json.Unmarshal(data, &file); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if file.encoders() != c.encoders() {
		return fmt.Errorf("%s %w %q, not to %q: calibrate it again", name, errOtherEncoder, file.encoders(), c.encoders())
	}
	if min(file.Iris.Spread, file.Periocular.Spread, file.Tail.Scale) <= 0 {
		return fmt.Errorf("%s: a spread or the tail's scale is missing", name)
	}
	if file.PeriocularModel != c.PeriocularModel {
		file.Periocular, file.Weight = c.Periocular, 0
	}
	file.Version = c.Version
	c.Scorer = file.Scorer
	return nil
}
