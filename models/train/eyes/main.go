// Command eyes writes synthetic training images, their masks and a manifest with their true boundaries.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"image/jpeg"
	"image/png"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"limbus/internal/synth"
	"limbus/pipeline/eye"
)

const header = "path,subject,eye,mask,closed," +
	"pupil_x,pupil_y,pupil_r,pupil_cos2,pupil_sin2,limbus_x,limbus_y,limbus_r,limbus_cos2,limbus_sin2\n"

// closedEvery is how often an identity's pictures are of a closed eye.
const closedEvery = 25

func main() {
	out := flag.String("out", "eyes", "folder to write")
	first := flag.Uint64("first", 1<<32, "seed of the first identity; tests and the demo use small ones")
	eyes := flag.Uint64("eyes", 100, "identities")
	shots := flag.Uint64("shots", 4, "pictures of each")
	flag.Parse()
	if err := write(*out, *first, *eyes, *shots); err != nil {
		log.Fatal(err)
	}
}

func write(dir string, first, eyes, shots uint64) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	rows := make([]string, eyes)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range eyes {
		group.Go(func() (err error) {
			rows[i], err = writeIdentity(dir, first+i, shots)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "manifest.csv"), []byte(header+strings.Join(rows, "")), 0o600)
}

func writeIdentity(dir string, identity, shots uint64) (string, error) {
	var rows strings.Builder
	e, closed := synth.NewEye(identity), identity%closedEvery == 0
	for i := range shots {
		shot := synth.WildShot(identity*shots + i)
		if closed {
			shot.Openness = 0.04 * float64(i%4)
		}
		img, truth := e.Render(shot)
		name := fmt.Sprintf("%d-%d", identity, i)
		var picture, mask bytes.Buffer
		if err := errors.Join(
			jpeg.Encode(&picture, img, &jpeg.Options{Quality: 92}),
			(&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&mask, truth.Open),
			os.WriteFile(filepath.Join(dir, name+".jpg"), picture.Bytes(), 0o600),
			os.WriteFile(filepath.Join(dir, name+".png"), mask.Bytes(), 0o600),
		); err != nil {
			return "", err
		}
		fmt.Fprintf(&rows, "%[1]s.jpg,%[2]d,left,%[1]s.png,%[3]t,%[4]s,%[5]s\n", name, identity, closed, columns(truth.Pupil), columns(truth.Limbus))
	}
	return rows.String(), nil
}

func columns(b eye.Boundary) string {
	return fmt.Sprintf("%.3f,%.3f,%.3f,%.3f,%.3f", b.X, b.Y, b.R, b.Cos2, b.Sin2)
}
