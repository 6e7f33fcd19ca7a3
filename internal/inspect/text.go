package inspect

import (
	"fmt"
	"strings"

	"limbus/pipeline/quality"
	"limbus/pipeline/template"
)

// String explains the report in words.
func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%q, %d×%d pixels\n", r.Image, r.Width, r.Height)
	if len(r.Eyes) == 0 {
		text.WriteString("No eye found. The iris should be 90 to 400 pixels across, open, in focus and lit.\n")
	}
	line := func(name, format string, args ...any) {
		fmt.Fprintf(&text, "  %-15s %s\n", name, fmt.Sprintf(format, args...))
	}
	for i := range r.Eyes {
		e := &r.Eyes[i]
		fmt.Fprintf(&text, "\nEye %d of %d\n", i+1, len(r.Eyes))
		line("iris", "%.0f px across, centred at (%.0f, %.0f)", 2*e.Iris.R, e.Iris.X, e.Iris.Y)
		line("pupil", "%.0f px across (%.0f%% of the iris), centred at (%.0f, %.0f)", 2*e.Pupil.R, 100*e.Dilation, e.Pupil.X, e.Pupil.Y)
		line("code", "%d of %d bits usable", e.UsableBits, 64*template.Columns)
		for _, m := range e.Quality.Measures {
			line(m.Name, "%s: %s", strings.Replace(fmt.Sprintf("%.3g %s", m.Value, m.Unit), " %", "%", 1), m.Verdict)
		}
		line("fit to match", "%s", verdict(e.Quality.Match))
		line("fit to enrol", "%s", verdict(e.Quality.Enrol))
	}
	return text.String()
}

func verdict(reason quality.Reason) string {
	if reason == "" {
		return "yes"
	}
	return fmt.Sprintf("no: %s. %s.", reason.Error(), reason.Prompt())
}
