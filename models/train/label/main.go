// Command label segments the images of a manifest, and writes them as two model-labelled
// folders with no subject in common: OUT/train, and OUT/validation with every fifth subject.
package main

import (
	"errors"
	"flag"
	"image"
	"log"
	"path/filepath"

	"limbus/capture"
	"limbus/internal/manifest"
	"limbus/models/train/dataset"
	"limbus/pipeline"
	"limbus/pipeline/eye"
	"limbus/pipeline/quality"
)

const validateEvery = 5

func main() {
	var options pipeline.Options
	out := flag.String("out", "labelled", "folder to write")
	flag.StringVar(&options.Method, "method", "cnn", "method whose segmenter labels")
	flag.StringVar(&options.Models, "models", "", "folder of retrained models")
	flag.Parse()
	if err := run(flag.Arg(0), *out, options); err != nil {
		log.Fatal(err)
	}
}

func run(path, out string, options pipeline.Options) error {
	rows, err := manifest.Read(path)
	if err != nil {
		return err
	}
	recognizer, err := pipeline.Uncalibrated(options)
	if err != nil {
		return err
	}
	for name, rows := range split(rows) {
		err = errors.Join(err, dataset.Write(filepath.Join(out, name), len(rows), func(i int) ([]dataset.Label, error) {
			return label(recognizer, rows[i])
		}))
	}
	return errors.Join(err, recognizer.Close())
}

func split(rows []manifest.Row) map[string][]manifest.Row {
	parts, place := map[string][]manifest.Row{}, map[string]int{}
	for _, row := range rows {
		if place[row.Subject] == 0 {
			place[row.Subject] = len(place) + 1
		}
		part := "train"
		if place[row.Subject]%validateEvery == 0 {
			part = "validation"
		}
		parts[part] = append(parts[part], row)
	}
	return parts
}

func label(recognizer *pipeline.Recognizer, row manifest.Row) ([]dataset.Label, error) {
	img, err := capture.ReadImage(row.Path)
	if err != nil {
		return nil, err
	}
	samples, err := recognizer.Locate(img)
	if errors.Is(err, quality.NoEye) {
		log.Printf("%s: left out: %v", row.Path, err)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	path, err := filepath.Abs(row.Path)
	e := samples[0].Eye
	return []dataset.Label{{Path: path, Subject: row.Subject, Eye: row.Eye, Pupil: e.Pupil, Limbus: e.Limbus, Open: open(e, img.Rect)}}, err
}

// open draws the eye's mask at the size of the image, as far as a little beyond the limbus.
func open(e eye.Eye, frame image.Rectangle) *image.Gray {
	mask := image.NewGray(frame)
	reach := int(1.15 * e.Limbus.R)
	around := image.Rect(-reach, -reach, reach, reach).Add(image.Pt(int(e.Limbus.X), int(e.Limbus.Y))).Intersect(frame)
	for y := around.Min.Y; y < around.Max.Y; y++ {
		for x := around.Min.X; x < around.Max.X; x++ {
			if e.Visible.At(e.Window.ToCell(float64(x), float64(y))) > 0.5 {
				mask.Pix[mask.PixOffset(x, y)] = 255
			}
		}
	}
	return mask
}
