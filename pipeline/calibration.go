package pipeline

import (
	"encoding/json"
	"fmt"
	"math"

	"limbus/models"
	"limbus/pipeline/match"
)

// Calibration is the file METHOD.json: a scorer, and the models that it was fitted to.
type Calibration struct {
	IrisModel       string `json:"iris_model"`
	PeriocularModel string `json:"periocular_model"`
	match.Scorer
}

func uncalibrated(iris, periocular string) Calibration {
	raw := match.Normal{Spread: 1}
	c := Calibration{iris, periocular, match.Scorer{Version: iris, Iris: raw, Periocular: raw, Tail: match.Tail{Origin: math.MaxFloat32, Scale: 1}}}
	if periocular != "" {
		c.Version += "+" + periocular
	}
	return c
}

// load reads the scorer for c's models. A periocular model that it was not fitted to has no say in decisions.
func (c *Calibration) load(dir, method string) error {
	name := method + ".json"
	data, err := models.Read(dir, name)
	if err != nil {
		return err
	}
	var file Calibration
	if err := json.Unmarshal(data, &file); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if file.IrisModel != c.IrisModel {
		return fmt.Errorf("%s was fitted to %q, not to the encoder %q: calibrate it again", name, file.IrisModel, c.IrisModel)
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
