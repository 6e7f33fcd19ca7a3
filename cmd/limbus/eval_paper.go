package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"limbus/internal/eval"
	"limbus/internal/manifest"
	"limbus/pipeline"
	"limbus/pipeline/periocular"
)

// paperFlags run the periocular paper's experiments.
type paperFlags struct {
	network, protocol string
	fusions           []string
}

func newPaperFlags(cmd *cobra.Command) *paperFlags {
	var p paperFlags
	f := cmd.Flags()
	f.StringVar(&p.network, "sweep", "", "measure each layer of this ONNX `file`; with --plots, draw layers.png")
	f.StringArrayVar(&p.fusions, "fuse", nil, "measure these `names` and their fusion by logistic regression; may be repeated")
	f.StringVar(&p.protocol, "protocol", "all", "`name` of the pairs to count: all, or the periocular paper's (paper)")
	for _, other := range append([]string{"fuse", "compare", "train"}, fullReportFlags...) {
		cmd.MarkFlagsMutuallyExclusive("sweep", other)
	}
	for _, other := range append([]string{"method"}, fullReportFlags...) {
		cmd.MarkFlagsMutuallyExclusive("fuse", other)
	}
	return &p
}

// applyPaperFlags sets the options, and adds what is fused to what is compared.
func (c *evalCommand) applyPaperFlags(cmd *cobra.Command) error {
	switch c.options.FewImpostors = strings.EqualFold(c.paper.protocol, "paper"); {
	case !c.options.FewImpostors && !strings.EqualFold(c.paper.protocol, "all"):
		return fmt.Errorf("--protocol is all or paper, not %.40q", c.paper.protocol)
	case c.options.FewImpostors && !slices.ContainsFunc([]string{"compare", "fuse", "sweep"}, cmd.Flags().Changed):
		return errors.New("--protocol paper goes with --compare, --fuse or --sweep")
	case c.options.FewImpostors && c.sessions != "":
		return errors.New("--protocol paper chooses its own pairs; leave out --sessions")
	}
	for _, list := range c.paper.fusions {
		names := strings.Split(list, ",")
		for i, name := range names {
			names[i] = strings.TrimSpace(name)
			if !slices.ContainsFunc(c.compared.names, func(other string) bool { return strings.TrimSpace(other) == names[i] }) {
				c.compared.names = append(c.compared.names, name)
			}
		}
		c.options.Fusions = append(c.options.Fusions, names)
	}
	return nil
}

// rows reads a manifest, or a folder named as UBIPr is.
func (c *evalCommand) rows(path string) ([]manifest.Row, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return manifest.UBIPr(path, c.options.FewImpostors)
	}
	return manifest.Read(path)
}

func (c *evalCommand) sweep(cmd *cobra.Command, rows []manifest.Row) error {
	network, err := periocular.OpenNetwork(c.paper.network)
	if err != nil {
		return fmt.Errorf("--sweep: %w", err)
	}
	defer func() { _ = network.Close() }()
	recognizer, err := pipeline.Uncalibrated(*c.recognition)
	if err != nil {
		return err
	}
	defer func() { _ = recognizer.Close() }()
	sweep, err := eval.SweepLayers(cmd.Context(), recognizer, network, rows, c.options)
	if err != nil {
		return err
	}
	if *c.asJSON {
		err = printJSON(cmd, sweep)
	} else {
		err = sweep.WriteText(cmd.OutOrStdout())
	}
	if err != nil || c.plots == "" {
		return err
	}
	return sweep.WritePlot(filepath.Join(c.plots, "layers.png"), "EER by layer: "+filepath.Base(c.paper.network))
}
