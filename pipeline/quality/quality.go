// Package quality judges whether an eye is fit to match and to enrol.
package quality

import (
	"cmp"
	"image"
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/unwrap"
)

// Report is the judgement of one eye.
type Report struct {
	// Score, from 0 to 1, ranks the frames of a burst.
	Score float64 `json:"score"`
	// Match and Enrol are empty when the eye is fit for that use.
	Match    Reason    `json:"match,omitempty"`
	Enrol    Reason    `json:"enrol,omitempty"`
	Measures []Measure `json:"measures"`
}

// Measure is one thing that was judged.
type Measure struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Unit    string  `json:"unit"`
	Verdict string  `json:"verdict"`
}

// bound is the value at which a measure turns bad, for matching and for enrolment.
type bound struct {
	reason       Reason
	match, enrol float64
}

var unbounded = bound{match: math.Inf(1), enrol: math.Inf(1)}

// Judge measures an eye in a frame. The bounds for matching refuse only the hopeless,
// since a poor probe costs a retry while a poor reference costs every later attempt.
func Judge(img *image.Gray, e eye.Eye, strip *unwrap.Strip) Report {
	m := measure(img, e, strip)
	var r Report
	r.judge("iris radius", m.radius, "px", bound{TooFar, 30, 40}, bound{TooClose, 600, 600})
	r.judge("iris in frame", 100*m.inFrame, "%", bound{OffFrame, 35, 50}, unbounded)
	r.judge("iris visible", 100*m.visible, "%", bound{Lids, 20, 45}, unbounded)
	r.judge("brightness", m.brightness, "of 255", bound{TooDark, 8, 15}, bound{TooBright, 250, 245})
	r.judge("pupil contrast", 100*m.contrast, "%", bound{Featureless, math.Inf(-1), 12}, unbounded)
	r.judge("pupil edge", 100*m.blur, "% of the iris radius", bound{}, bound{Blurred, 20, 15})
	r.Score = e.Confidence * m.visible * min(1, m.radius/80) * min(1, 0.04/m.blur) * min(1, m.brightness/40, (256-m.brightness)/30)
	return r
}

// Screened adds the belief in a printed lens, from 0 to 1, and what overlays take from the eye's scores.
// A lens outranks any other fault, since mending that would not help.
func (r *Report) Screened(lens, discount float64) {
	var first Report
	first.judge("printed lens", 100*lens, "% belief", bound{}, bound{PrintedLens, 65, 50})
	r.Match, r.Enrol, r.Measures = cmp.Or(first.Match, r.Match), cmp.Or(first.Enrol, r.Enrol), append(r.Measures, first.Measures...)
	r.judge("overlay discount", discount, "of the score", bound{}, bound{Reflection, 25, 15})
}

// judge records a measure. The first fault found is the one to mend first.
func (r *Report) judge(name string, value float64, unit string, low, high bound) {
	var forMatch, forEnrol Reason
	if value < low.enrol {
		forEnrol = low.reason
	} else if value > high.enrol {
		forEnrol = high.reason
	}
	verdict := "good"
	if value < low.match || value > high.match {
		forMatch, verdict = forEnrol, "unusable: "+forEnrol.Error()
	} else if forEnrol != "" {
		verdict = "may match, but not enrol: " + forEnrol.Error()
	}
	r.Match, r.Enrol = cmp.Or(r.Match, forMatch), cmp.Or(r.Enrol, forEnrol)
	r.Measures = append(r.Measures, Measure{name, value, unit, verdict})
}

// Refuse marks the eye unfit for any use, for a reason that a later stage found.
func (r *Report) Refuse(reason Reason) {
	r.Match, r.Enrol = cmp.Or(r.Match, reason), cmp.Or(r.Enrol, reason)
}
