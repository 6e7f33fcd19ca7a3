// Package match compares templates, searches a gallery and decides.
//
// Scores are higher for more alike, and are measured in standard deviations
// of strangers' iris scores from their mean.
package match

import (
	"errors"
	"fmt"
	"math"

	"limbus/pipeline/template"
)

// ErrVersion is returned for a template made by other models than the scorer's.
var ErrVersion = errors.New("template of another version")

// Score is how alike two templates are.
type Score struct {
	Iris float64 `json:"iris"`
	// Discount has been taken from Iris, for what a stranger could owe to the Overlay.
	Discount float64 `json:"discount,omitempty"`
	Overlay  float64 `json:"-"`
	// Periocular is in standard deviations of strangers' periocular scores, and 0 when either lacks it.
	Periocular float64 `json:"periocular"`
	// Fused is the iris score with the periocular's capped help. Decisions rest on it.
	Fused float64 `json:"fused"`
	// Rotation is in columns, and Bits is how many were compared.
	Rotation int `json:"rotation"`
	Bits     int `json:"bits"`
}

// Normal is the mean and standard deviation of strangers' raw scores.
type Normal struct {
	Mean   float64 `json:"mean"`
	Spread float64 `json:"spread"`
}

// Standardise returns a raw score in spreads above the mean.
func (n Normal) Standardise(raw float64) float64 { return (raw - n.Mean) / n.Spread }

// Scorer is the calibration of one version of templates.
type Scorer struct {
	Version    string `json:"-"`
	Iris       Normal `json:"iris"`
	Periocular Normal `json:"periocular"`
	// Weight is the periocular coefficient of the logistic regression, over the iris coefficient.
	Weight float64 `json:"weight"`
	Tail   Tail    `json:"tail"`
	// OverlayCost is the discount for a whole code that is all a sharp reflection, and HardCost that for any other overlay.
	// A share under OverlayFloor costs nothing.
	OverlayCost  float64 `json:"overlay_cost"`
	HardCost     float64 `json:"hard_cost"`
	OverlayFloor float64 `json:"overlay_floor"`
}

// MaxHelp is the most that the periocular region can move a score. Relatives share it and a
// photograph shows it, so it may only tip an iris that nearly suffices.
const MaxHelp = 1.0

// PlainOverlay is a share of the texture that few bare eyes seem to have covered.
const PlainOverlay = 0.25

// Discount returns how much of a score on so many bits a probe may owe to an overlay. Nothing is asked of the reference:
// a pattern helps a stranger only if the probe shows it too. The root weighs faint overlays, which hide among the texture.
func (s Scorer) Discount(overlay template.Overlay, bits int) float64 {
	cost := s.OverlayCost + max(0, s.HardCost-s.OverlayCost)*overlay.Hardness()
	return cost * math.Sqrt(max(0, overlay.All-s.OverlayFloor)/(1-s.OverlayFloor)*float64(bits)/template.Size)
}

func (s Scorer) check(templates ...*template.Template) error {
	for _, t := range templates {
		if t.Version != s.Version {
			return fmt.Errorf("%w: %q, not %q", ErrVersion, t.Version, s.Version)
		}
	}
	return nil
}

// Compare scores two templates. Their order does not matter.
func (s Scorer) Compare(a, b *template.Template) (Score, error) {
	if err := s.check(a, b); err != nil {
		return Score{}, err
	}
	return s.compare(a, b), nil
}

func (s Scorer) compare(a, b *template.Template) Score {
	score := s.compareIrises(a, b)
	if similarity, ok := Resemblance(a.Periocular, b.Periocular); ok && s.Periocular.Spread > 0 {
		score.Periocular = s.Periocular.Standardise(similarity)
	}
	score.Fused = score.Iris + min(max(s.Weight*score.Periocular, -MaxHelp), MaxHelp)
	return score
}

func (s Scorer) compareIrises(a, b *template.Template) Score {
	_, rotation := rigid(&a.Iris, &b.Iris)
	raw, compared := elastic(&a.Iris, &b.Iris, rotation)
	overlay := a.Overlay.Max(b.Overlay)
	score := Score{Iris: s.Iris.Standardise(raw), Overlay: overlay.All, Rotation: rotation, Bits: compared}
	if discount := s.Discount(overlay, compared); discount > 0 {
		score.Discount = min(discount, score.Iris-s.harmless(score.Iris))
		score.Iris -= score.Discount
	}
	return score
}
