package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"limbus/internal/eval"
	"limbus/internal/manifest"
	"limbus/pipeline"
	"limbus/pipeline/match"
)

func init() { register(newEvalCommand) }

// fullReportFlags apply only when one method is measured.
var fullReportFlags = []string{"import", "scores", "people", "false-accept", "tries", "worst"}

type evalCommand struct {
	recognition                       *pipeline.Options
	options                           eval.Options
	asJSON                            *bool
	scores, plots, sessions, imported string
	compared                          *comparisonFlags
	paper                             *paperFlags
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval MANIFEST",
		Short: "Measure accuracy on labelled images",
		Long: `Compares every pair of images in a manifest and reports the error rates.

The manifest is a CSV file with the columns path, subject and eye. Paths start
from its folder. Each eye is its own class. No quality or liveness check
applies, and an image with no eye in it fails all its genuine pairs.

MANIFEST may also be a folder of images named as in UBIPr: C1_S1_I1.jpg.`,
		Example: `  limbus eval eyes.csv --plots plots
  limbus eval eyes.csv --json --scores scores.csv
  limbus eval eyes.csv --sessions '_S\d_' --people 10000
  limbus eval eyes.csv --compare cnn,gabor,log-gabor+strip-local,periocular
  limbus eval eyes.csv --fuse lbp,hog,sift
  limbus eval UBIPeriocular --protocol paper --sweep resnet50.onnx --plots plots`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	c.recognition, c.asJSON = recognitionFlags(cmd), jsonFlag(cmd)
	f := cmd.Flags()
	f.StringVar(&c.scores, "scores", "", "write each pair's score to this CSV `file`")
	f.StringVar(&c.imported, "import", "", "report on another system's scores, from a `file` like that of --scores")
	f.StringVar(&c.plots, "plots", "", "draw det.png, scores.png and tail.png in this `folder`")
	f.StringVar(&c.sessions, "sessions", "", "count only pairs whose paths differ in what this `regexp` matches")
	f.IntVar(&c.options.People, "people", 0, "identify in a gallery padded to this `number` of people")
	f.Float64Var(&c.options.Policy.FalseAccept, "false-accept", match.DefaultFalseAccept, "`chance` of admitting a stranger in one attempt")
	f.IntVar(&c.options.Policy.Tries, "tries", 1, "`number` of searches that share that chance")
	f.IntVar(&c.options.Worst, "worst", 5, "list this `number` of the worst pairs of each kind")
	cmd.MarkFlagsMutuallyExclusive("import", "scores")
	c.compared = compareFlags(cmd, "measure these `names` side by side", fullReportFlags...)
	c.paper = newPaperFlags(cmd)
	return cmd
}

// check refuses what would otherwise fail only after the long work.
func (c *evalCommand) check(manifestPath string) (err error) {
	if p := c.options.Policy; !(p.FalseAccept > 0 && p.FalseAccept < 1) || p.Tries < 1 || c.options.People < 0 {
		return errors.New("--false-accept must be between 0 and 1, --tries at least 1, and --people not negative")
	}
	if c.sessions != "" {
		if c.options.Sessions, err = regexp.Compile(c.sessions); err != nil {
			return fmt.Errorf("--sessions: %w", err)
		}
	}
	if c.scores != "" {
		err = checkOutput(c.scores, manifestPath)
	}
	if c.plots != "" && err == nil {
		err = os.MkdirAll(c.plots, 0o750)
	}
	return err
}

func (c *evalCommand) run(cmd *cobra.Command, path string) error {
	if err := c.applyPaperFlags(cmd); err != nil {
		return err
	}
	rows, err := c.rows(path)
	if err != nil {
		return err
	}
	if err := c.check(path); err != nil {
		return err
	}
	c.options.Progress = func(stage string, steps int) func() { return newProgress(cmd, steps, stage).Step }
	if cmd.Flags().Changed("sweep") {
		return c.sweep(cmd, rows)
	}
	if cmd.Flags().Changed("compare") || cmd.Flags().Changed("fuse") {
		return c.compare(cmd, rows)
	}
	e, err := c.evaluate(cmd, rows)
	if err != nil {
		return err
	}
	if c.scores != "" {
		if err := writeOutput(c.scores, e.WriteScores); err != nil {
			return err
		}
	}
	report, err := e.Report(cmd.Context())
	if err != nil {
		return err
	}
	if err := c.print(cmd, report); err != nil || c.plots == "" {
		return err
	}
	return e.WritePlots(report, c.plots)
}

func (c *evalCommand) evaluate(cmd *cobra.Command, rows []manifest.Row) (*eval.Evaluation, error) {
	if c.imported != "" {
		return eval.Import(c.imported, rows, c.options)
	}
	recognizer, err := pipeline.ForTrial(*c.recognition)
	if err != nil {
		return nil, err
	}
	defer func() { _ = recognizer.Close() }()
	return eval.Run(cmd.Context(), recognizer, rows, c.options)
}

func (c *evalCommand) print(cmd *cobra.Command, report *eval.Report) error {
	for _, f := range report.Failures {
		if f.Reason == eval.Unreadable {
			warn(cmd, "%s", f.Detail)
		}
	}
	if *c.asJSON {
		return printJSON(cmd, report)
	}
	return report.WriteText(cmd.OutOrStdout())
}
