// Command crops pipes the periocular crops of manifests to periocular.py, so that the model is fitted to exactly
// what a terminal gives it. Each record is the eye's number, as a little-endian uint32, and the crop's pixels.
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"flag"
	"image"
	"log"
	"math/rand/v2"
	"os"

	"limbus/capture"
	"limbus/internal/manifest"
	"limbus/pipeline"
	"limbus/pipeline/eye"
	"limbus/pipeline/periocular"
	"limbus/pipeline/quality"
)

func main() {
	side := flag.Int("side", 88, "size of a crop")
	flag.Parse()
	if err := write(flag.Args(), *side); err != nil {
		log.Fatal(err)
	}
}

func write(manifests []string, side int) error {
	r, err := pipeline.New(pipeline.Options{})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)     // It keeps its first error for Flush.
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // Seeded, so that the model repeats.
	eyes := map[[3]string]uint32{}
	for _, path := range manifests {
		rows, err := manifest.Read(path)
		if err != nil {
			return err
		}
		for _, row := range rows {
			key := [3]string{path, row.Subject, row.Eye}
			if eyes[key] == 0 {
				eyes[key] = uint32(len(eyes) + 1) //nolint:gosec // A manifest is far shorter.
			}
			crops, err := views(r, row.Path, side, random)
			if err != nil {
				return err
			}
			for _, crop := range crops {
				_, _ = out.Write(append(binary.LittleEndian.AppendUint32(nil, eyes[key]), crop.Pix...))
			}
		}
	}
	return errors.Join(out.Flush(), r.Close())
}

// views crops an image as it is, and as a camera with a narrower view would frame it. It skips one with no eye.
func views(r *pipeline.Recognizer, path string, side int, random *rand.Rand) ([]*image.Gray, error) {
	img, err := capture.ReadImage(path)
	if err != nil {
		return nil, err
	}
	samples, err := r.Locate(img)
	if errors.Is(err, quality.NoEye) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	iris := samples[0].Eye.Limbus.Circle
	whole, err := periocular.Crop(img, iris, side)
	if err != nil {
		return nil, err
	}
	reach := 1.2 + 2*random.Float64()
	margin := func(aspect float64) float64 { return iris.R * (reach*aspect + 0.6*random.Float64() - 0.3) }
	frame := image.Rect(int(iris.X-margin(1)), int(iris.Y-margin(0.8)), int(iris.X+margin(1)), int(iris.Y+margin(0.8))).Intersect(img.Rect)
	narrow := &image.Gray{Pix: img.Pix[img.PixOffset(frame.Min.X, frame.Min.Y):], Stride: img.Stride, Rect: frame.Sub(frame.Min)}
	cut, err := periocular.Crop(narrow, eye.Circle{X: iris.X - float64(frame.Min.X), Y: iris.Y - float64(frame.Min.Y), R: iris.R}, side)
	return []*image.Gray{whole, cut}, err
}
