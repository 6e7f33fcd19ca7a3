// Package dataset writes the labelled folders that the Python training code reads.
package dataset

import (
	"bytes"
	"encoding/csv"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"limbus/pipeline/eye"
)

// Label is what training needs to know about one image.
type Label struct {
	// Path is absolute, or relative to the folder.
	Path          string
	Subject, Eye  string
	Pupil, Limbus eye.Boundary
	// Open is white where the eye is not hidden. A closed eye has none.
	Open *image.Gray
}

var header = []string{
	"path", "subject", "eye", "mask",
	"pupil_x", "pupil_y", "pupil_r", "pupil_cos2", "pupil_sin2",
	"limbus_x", "limbus_y", "limbus_r", "limbus_cos2", "limbus_sin2",
}

// Write runs n jobs on all cores, and writes their labels to dir as masks and a manifest.csv.
func Write(dir string, n int, job func(i int) ([]Label, error)) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	rows := make([][][]string, n)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error {
			labels, err := job(i)
			for k, label := range labels {
				row, maskErr := label.save(dir, strconv.Itoa(i)+"-"+strconv.Itoa(k)+".png")
				rows[i], err = append(rows[i], row), errors.Join(err, maskErr)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	var table bytes.Buffer
	if err := csv.NewWriter(&table).WriteAll(append([][]string{header}, slices.Concat(rows...)...)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "manifest.csv"), table.Bytes(), 0o600)
}

func (l Label) save(dir, mask string) (row []string, err error) {
	row = []string{l.Path, l.Subject, l.Eye, ""}
	for _, b := range []eye.Boundary{l.Pupil, l.Limbus} {
		for _, v := range []float64{b.X, b.Y, b.R, b.Cos2, b.Sin2} {
			row = append(row, strconv.FormatFloat(v, 'f', 3, 64))
		}
	}
	if l.Open == nil {
		return row, nil
	}
	row[3] = mask
	var file bytes.Buffer
	if err := png.Encode(&file, l.Open); err != nil {
		return nil, err
	}
	return row, os.WriteFile(filepath.Join(dir, mask), file.Bytes(), 0o600)
}
