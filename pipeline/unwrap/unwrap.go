// Package unwrap maps the iris to a rectangle with Daugman's rubber sheet.
package unwrap

import (
	"image"
	"math"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// The size of a strip. Row 0 is at the pupil, and column 0 points along +x.
const (
	Rows    = 64
	Columns = 512
)

// sharpest is the largest iris radius that a strip samples without aliasing.
// Larger irises are shrunk to it first.
const sharpest = 128

// As the pupil widens past rest, the tissue next to it is squeezed more than the tissue
// at the limbus. Rows follow it by sag times the change in dilation, most at mid-iris.
const (
	sag             = 1.1
	restingDilation = 0.4
)

// Strip is an unwrapped iris.
type Strip struct {
	// Pixels holds grey levels from 0 to 255.
	Pixels *plane.Plane
	// Visible is 1 on the iris, and 0 where it is hidden or outside the frame.
	Visible *plane.Plane
}

// RubberSheet samples img along straight lines from the pupil to the limbus.
func RubberSheet(img *image.Gray, e eye.Eye) *Strip {
	step := max(1, e.Limbus.R/sharpest)
	reach := e.Limbus.R + math.Hypot(e.Limbus.Cos2, e.Limbus.Sin2) + 2*step
	at := plane.Window{X: math.Floor(e.Limbus.X - reach), Y: math.Floor(e.Limbus.Y - reach), Step: step}
	side := int(2*reach/step) + 2
	source := plane.Sample(img, at, side, side)

	var rays [Columns]struct{ x, y, dx, dy float64 }
	for i := range rays {
		angle := 2 * math.Pi * float64(i) / Columns
		ray := &rays[i]
		ray.x, ray.y = e.Pupil.Point(angle)
		x, y := e.Limbus.Point(angle)
		ray.dx, ray.dy = x-ray.x, y-ray.y
	}
	right, bottom := float64(img.Rect.Dx()-1), float64(img.Rect.Dy()-1)
	toSource, toMask := 1/at.Step, 1/e.Window.Step
	strip := &Strip{Pixels: plane.New(Columns, Rows), Visible: plane.New(Columns, Rows)}
	for j := range Rows {
		along := (float64(j) + 0.5) / Rows
		along -= sag * (e.Pupil.R/e.Limbus.R - restingDilation) * along * (1 - along)
		pixels, visible := strip.Pixels.Row(j), strip.Visible.Row(j)
		for i := range rays {
			x, y := rays[i].x+along*rays[i].dx, rays[i].y+along*rays[i].dy
			pixels[i] = float32(source.At((x-at.X)*toSource, (y-at.Y)*toSource))
			if x >= 0 && x <= right && y >= 0 && y <= bottom {
				visible[i] = float32(e.Visible.At((x-e.Window.X)*toMask, (y-e.Window.Y)*toMask))
			}
		}
	}
	return strip
}
