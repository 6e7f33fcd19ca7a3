// Package screen looks in one frame for what is not the iris: a printed contact lens, a paper print, or an overlay.
package screen

import (
	"fmt"
	"image"
	"math"

	"limbus/models"
	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
	"limbus/pipeline/template"
)

// The network sees a square of this side, with an iris of this radius.
const side, irisRadius = 192, 74

// thinnestLens is the overlay that nearly all drawn lenses exceed.
const thinnestLens = 0.3

// Report is what the network finds, each from 0 to 1.
type Report struct {
	// Lens and Print are its belief in a printed contact lens and in a paper print.
	Lens, Print float64
	Overlay     template.Overlay
}

// likelyPrint is a belief that real training eyes reach only when badly exposed.
const likelyPrint = 0.9

// Printed reports whether the eye that was screened is taken for a paper print. A smaller picture than the network's
// square shows no grain of paper, and its noise looks like that once enlarged.
func (r Report) Printed(img *image.Gray, iris eye.Circle) bool {
	return r.Print > likelyPrint && iris.R >= irisRadius || halftoned(img, iris)
}

// Screener is safe for concurrent use.
type Screener struct{ Model *models.Session }

// Screen examines the square around an iris.
func (s Screener) Screen(img *image.Gray, iris eye.Circle) (Report, error) {
	square := plane.Sample(img, plane.Around(iris.X, iris.Y, iris.R/irisRadius, side), side, side)
	logits, _, err := s.Model.Run(square.Pix, 1, 1, side, side)
	if err != nil {
		return Report{}, err
	}
	if len(logits) != 4 {
		return Report{}, fmt.Errorf("the screener gives %d values, not 4", len(logits))
	}
	belief := func(i int) float64 { return 1 / (1 + math.Exp(-float64(logits[i]))) }
	// A dark rim alone, as a child's iris has, makes no lens: it must also hide some texture.
	hides := min(1, belief(3)/thinnestLens)
	return Report{belief(0) * hides * hides, belief(1), template.Overlay{All: max(belief(2), belief(3)), Hard: belief(3)}}, nil
}
