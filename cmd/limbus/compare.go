package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"limbus/internal/eval"
	"limbus/internal/manifest"
	"limbus/pipeline"
	"limbus/pipeline/catalog"
)

// comparisonFlags set methods side by side, in eval and inspect.
type comparisonFlags struct {
	names    []string
	training string
}

func compareFlags(cmd *cobra.Command, usage string, excluded ...string) *comparisonFlags {
	var f comparisonFlags
	cmd.Flags().StringSliceVar(&f.names, "compare", nil, usage+`, from "limbus methods"`)
	cmd.Flags().StringVar(&f.training, "train", "", "`manifest` of other subjects, for the comparators that learn")
	for _, other := range append(excluded, "method") {
		cmd.MarkFlagsMutuallyExclusive("compare", other)
	}
	return &f
}

// with opens what the flags name.
func (f *comparisonFlags) with(o pipeline.Options, use func(entries []*catalog.Entry, training []manifest.Row) error) (err error) {
	if len(f.names) == 0 {
		return errors.New("--compare needs at least one name")
	}
	var training []manifest.Row
	if f.training != "" {
		if training, err = manifest.Read(f.training); err != nil {
			return err
		}
	}
	return catalog.With(f.names, o, func(entries []*catalog.Entry) error { return use(entries, training) })
}

func (c *evalCommand) compare(cmd *cobra.Command, rows []manifest.Row) error {
	return c.compared.with(*c.recognition, func(entries []*catalog.Entry, training []manifest.Row) error {
		comparison, err := eval.Compare(cmd.Context(), entries, rows, training, c.options)
		if err != nil {
			return err
		}
		if *c.asJSON {
			err = printJSON(cmd, comparison)
		} else {
			err = comparison.WriteText(cmd.OutOrStdout())
		}
		if err != nil || c.plots == "" {
			return err
		}
		return eval.WriteDET(filepath.Join(c.plots, "det.png"), "Detection error trade-off", comparison.Methods)
	})
}

func (c *inspectCommand) compare(cmd *cobra.Command, paths []string) error {
	return c.compared.with(*c.recognition, func(entries []*catalog.Entry, training []manifest.Row) error {
		all, err := eval.AgainstFirst(cmd.Context(), entries, paths, training)
		if err != nil {
			return err
		}
		var status error
		lines := append([]string{"", "bytes"}, paths[1:]...)
		for i := 2; i < len(lines); i++ {
			lines[i] = fmt.Sprintf("%q", lines[i])
		}
		for _, l := range all {
			lines[0] += "\t" + l.Name
			lines[1] += fmt.Sprint("\t", l.Bytes)
			for i, score := range l.Scores {
				if score == nil {
					lines[2+i], status = lines[2+i]+"\tno usable eye", errNegative
				} else {
					lines[2+i] += fmt.Sprintf("\t%.4g", *score)
				}
			}
		}
		if *c.asJSON {
			return cmp.Or(printJSON(cmd, all), status)
		}
		printf(cmd, "Raw scores against %q. Higher is more alike, on each method's own scale.\n\n", paths[0])
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
		fmt.Fprintln(w, strings.Join(lines, "\n"))
		return cmp.Or(w.Flush(), status)
	})
}
