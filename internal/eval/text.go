package eval

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"limbus/pipeline/quality"
)

const failuresShown = 20

// page lays out tab-separated lines in memory, where writing cannot fail.
type page struct{ *tabwriter.Writer }

func (p page) linef(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

// WriteText writes the report for people to read.
func (r *Report) WriteText(w io.Writer) error {
	var text bytes.Buffer
	p := page{tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)}
	p.linef("%d images of %d eyes of %d subjects; %d gave no template", r.Images, r.Eyes, r.Subjects, len(r.Failures))
	p.linef("%d genuine and %d impostor pairs; templates %s", r.GenuinePairs, r.ImpostorPairs, cmp.Or(r.Version, "of another system"))
	p.unfit("match", r.UnfitToMatch)
	p.unfit("enrol", r.UnfitToEnrol)
	for _, note := range r.Notes {
		p.linef("%s", note)
	}
	p.accuracy(r)
	p.identification(r.Identification)
	p.tail(r)
	p.pairs("Lowest genuine pairs", r.WorstGenuine)
	p.pairs("Highest impostor pairs", r.WorstImpostor)
	p.failures(r.Failures)
	_ = p.Flush()
	_, err := text.WriteTo(w)
	return err
}

func (p page) unfit(use string, counts map[quality.Reason]int) {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[reason], string(reason)))
	}
	if parts != nil {
		p.linef("Scored here, but a terminal would not %s: %s", use, strings.Join(parts, ", "))
	}
}

// A column is a comparator's results under the name that readers see.
type column struct {
	name string
	*Accuracy
}

func (r *Report) columns() []column {
	if r.Iris == nil {
		return []column{{"imported scores", r.Fused}}
	}
	return []column{{"fused", r.Fused}, {"iris only", r.Iris}, {"periocular only", r.Periocular}}
}

func (p page) accuracy(r *Report) {
	if r.Fused == nil {
		return
	}
	row := func(name string, cell func(*Accuracy) string) {
		for _, c := range r.columns() {
			name += "\t" + cell(c.Accuracy)
		}
		p.linef("%s", name)
	}
	p.linef("\nVerification: %% [95%% interval] (genuine pairs rejected)")
	var names strings.Builder
	for _, c := range r.columns() {
		names.WriteString("\t" + c.name)
	}
	p.linef("%s", &names)
	row("EER", func(a *Accuracy) string { return a.EER.text() })
	unresolved := false
	for i, at := range r.Fused.FNMR {
		name := "FNMR at FMR " + strconv.FormatFloat(100/float64(inverseFMRs[i]), 'f', -1, 64) + "%"
		if !at.Resolved {
			name, unresolved = name+" *", true
		}
		row(name, func(a *Accuracy) string { return a.FNMR[i].text() })
	}
	row("d'", func(a *Accuracy) string { return fmt.Sprintf("%.2f", a.DPrime) })
	row("Rank 1", func(a *Accuracy) string { return a.Rank1.text() })
	if unresolved {
		p.linef("* Too few impostor pairs for this rate: the threshold is the highest impostor's score.")
	}
}

func (r Rate) text() string {
	return fmt.Sprintf("%.3f [%.2f, %.2f] (%d)", 100*r.Rate, 100*r.Interval[0], 100*r.Interval[1], r.FalseNonMatches)
}

func (s Share) text() string {
	if s.Of == 0 {
		return "no images to try"
	}
	return fmt.Sprintf("%.2f%% (%d of %d)", 100*s.Rate, s.Count, s.Of)
}

func (p page) identification(id *Identification) {
	if id == nil {
		return
	}
	p.linef("\nIdentification: %d images an eye enrolled, threshold %.2f for a gallery of %d eyes", enrolmentImages, id.Threshold, id.GalleryEyes)
	p.linef("Identified\t%s", id.Identified.text())
	p.linef("Taken for someone else\t%s", id.Misidentified.text())
	p.linef("Strangers accepted\t%s", id.StrangersAccepted.text())
	if s := id.ClosestStranger; s != nil {
		p.linef("Closest stranger\t%.2f, %q against %q", s.Score, s.Image, s.Subject)
	}
}

func (p page) tail(r *Report) {
	if len(r.Tail) == 0 {
		return
	}
	p.linef("\nImpostor tail: the fitted rate is extrapolated above a score of %.2f", r.Tail[0].Score)
	p.linef("score\timpostors\tobserved\tfitted")
	for _, t := range r.Tail {
		p.linef("%.2f\t%d\t%.1e\t%.1e", t.Score, t.Impostors, t.Observed, t.Fitted)
	}
}

func (p page) pairs(title string, pairs []Pair) {
	if len(pairs) == 0 {
		return
	}
	p.linef("\n%s\nfused\tiris\tperiocular\tbits\trotation\timages", title)
	for _, x := range pairs {
		p.linef("%.2f\t%.2f\t%.2f\t%d\t%d\t%q %q", x.Fused, x.Iris, x.Periocular, x.Bits, x.Rotation, x.A, x.B)
	}
}

func (p page) failures(failures []Failure) {
	if len(failures) == 0 {
		return
	}
	p.linef("\nImages with no template")
	for _, f := range failures[:min(len(failures), failuresShown)] {
		p.linef("%s\t%q", f.Reason, f.Image)
	}
	if more := len(failures) - failuresShown; more > 0 {
		p.linef("and %d more, which --json lists", more)
	}
}
