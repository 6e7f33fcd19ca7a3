package eval

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// WriteText writes the comparison for people to read.
func (c *Comparison) WriteText(w io.Writer) error {
	var text bytes.Buffer
	p := page{tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)}
	p.linef("%d images of %d eyes. Rates are in %%, and times in CPU time on one core.", c.Images, c.Eyes)
	for _, note := range c.Notes {
		p.linef("%s", note)
	}
	p.linef("\nmethod\tEER [95%% interval]\tFNMR at FMR 1%%\tat 0.01%%\tfailed\tlocate ms\tfeatures ms\tpair µs\tbytes")
	for _, r := range c.Methods {
		rates := "too few pairs\t\t"
		if a := r.Accuracy; a != nil {
			rates = fmt.Sprintf("%s [%s, %s]\t%s\t%s", Percent(a.EER.Rate), Percent(a.EER.Interval[0]), Percent(a.EER.Interval[1]),
				a.FNMRText(0.01), a.FNMRText(0.0001))
		}
		p.linef("%s\t%s\t%d\t%.1f\t%.1f\t%.1f\t%d", r.Name, rates, r.Failures, r.LocateMS, r.FeaturesMS, r.PairUS, r.Bytes)
	}
	_ = p.Flush()
	if strings.Contains(text.String(), unresolvedMark) {
		text.WriteString(unresolvedMark + " Too few impostor pairs for this rate: the threshold is the highest impostor's score.\n")
	}
	_, err := text.WriteTo(w)
	return err
}

const unresolvedMark = "*"

// Percent formats a rate for a table.
func Percent(rate float64) string { return strconv.FormatFloat(100*rate, 'f', 2, 64) }

// FNMRText formats the FNMR at one of the reported false match rates, marked if there were too few pairs for it.
func (a *Accuracy) FNMRText(fmr float64) string {
	for _, at := range a.FNMR {
		if at.FMR == fmr && at.Resolved {
			return Percent(at.Rate.Rate)
		} else if at.FMR == fmr {
			return Percent(at.Rate.Rate) + unresolvedMark
		}
	}
	return ""
}

// WriteDET draws the methods' DET curves in one picture, whose format follows from the path.
func WriteDET(path, title string, methods []*Result) error {
	var columns []column
	for _, r := range methods {
		if r.Accuracy != nil {
			columns = append(columns, column{r.Name, r.Accuracy})
		}
	}
	if columns == nil {
		return errors.New("nothing to plot: that needs scored pairs of the same eye and of different eyes")
	}
	c := detChart(columns)
	c.Title.Text = title
	return c.save(path)
}
