package scene

import (
	"image"
	"math"
	"math/rand/v2"

	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
)

// Kind is where a pattern that people share comes from.
type Kind string

// The kinds.
const (
	Reflection Kind = "reflection" // in the cornea
	Lens       Kind = "lens"       // printed on a contact lens
	Camera     Kind = "camera"     // on the sensor or its glass
)

// A Family is a way of drawing patterns. None shares code with those that train the networks.
type Family struct {
	Name string
	Kind Kind
	// HeldOut is set if neither training nor calibration draws it.
	HeldOut bool
	draw    func(d dice) field
}

// A field is a drawing over the iris, in iris radii from its centre with y down.
type field func(x, y float64) float64

// The canvas reaches this many iris radii from the centre, with this many cells to a radius.
const (
	canvasReach = 1.5
	canvasCells = 128
	canvasSide  = 2 * canvasReach * canvasCells
)

// An Overlay is one pattern, to lay on many eyes. A pixel becomes pixel × (1 − cover) + own × the iris's brightness.
type Overlay struct {
	Family
	cover, own *plane.Plane
}

// Draw returns one of the family's patterns. A reflection has from a quarter to a half of the iris's brightness,
// a lens is 60 to 100% opaque, and a camera's pattern has a spread of 2 to 5% of that brightness.
func (f Family) Draw(seed uint64) *Overlay {
	d := dice{rand.New(rand.NewPCG(seed, 0x0e71a7))}
	o, pattern := &Overlay{f, plane.New(canvasSide, canvasSide), plane.New(canvasSide, canvasSide)}, f.draw(d)
	strength, bend, tone := d.in(0, 1), d.in(0.1, 0.5), []float64{d.in(0.25, 0.6), d.in(1.4, 1.9)}[d.IntN(3)/2]
	inner, outer, ragged := d.in(0.45, 0.6), d.in(0.96, 1.08), d.noise()
	for i := range o.own.Pix {
		x, y := float64(i%canvasSide)/canvasCells-canvasReach, float64(i/canvasSide)/canvasCells-canvasReach
		r := math.Hypot(x, y)
		switch f.Kind {
		case Reflection:
			convex := 1 + bend*(r*r-0.5)
			o.own.Pix[i] = float32((0.25 + 0.25*strength) * edge((0.92-r)/0.1) * pattern(x*convex, y*convex))
		case Lens:
			ink := (0.6 + 0.4*strength) * edge((r-inner+0.05*ragged(14*x, 14*y))/0.02) * edge((outer-r)/0.02) * pattern(x, y)
			o.cover.Pix[i], o.own.Pix[i] = float32(ink), float32(ink*tone)
		case Camera:
			o.own.Pix[i] = float32((0.02 + 0.03*strength) * pattern(x, y))
		}
	}
	blur(o.cover, 0.8)
	blur(o.own, 0.8)
	return o
}

// Faded returns the pattern at a share of its strength.
func (o *Overlay) Faded(share float32) *Overlay {
	faded := &Overlay{o.Family, plane.New(canvasSide, canvasSide), plane.New(canvasSide, canvasSide)}
	for i := range o.own.Pix {
		faded.cover.Pix[i], faded.own.Pix[i] = share*o.cover.Pix[i], share*o.own.Pix[i]
	}
	return faded
}

// On returns a copy of a picture with the pattern on its eye. The seed moves and turns it a little.
func (o *Overlay) On(picture *image.Gray, e eye.Eye, seed uint64) *image.Gray {
	return o.lay(picture, e, irisLevel(picture, e), seed)
}

// Over puts the pattern on a subject's eye. A reflection does not go out with the lamp.
func (o *Overlay) Over(s Subject, lit *image.Gray, e eye.Eye, seed uint64) Subject {
	level := irisLevel(lit, e)
	return func(m Moment) *image.Gray {
		if o.Kind == Reflection {
			return o.lay(s(m), e, level, seed)
		}
		return o.lay(s(m), e, level*m.Brightness(), seed)
	}
}

func (o *Overlay) lay(picture *image.Gray, e eye.Eye, brightness float64, seed uint64) *image.Gray {
	d, iris, out := dice{rand.New(rand.NewPCG(seed, 0x1a7))}, e.Limbus, clone(picture)
	sin, cos := math.Sincos(d.in(-0.03, 0.03))
	dx, dy, reach := d.in(-0.015, 0.015), d.in(-0.015, 0.015), int(1.15*iris.R)
	if o.Kind == Camera {
		sin, cos, reach = 0, 1, int(canvasReach*iris.R)
	}
	box := image.Rect(-reach, -reach, reach, reach).Add(image.Pt(int(iris.X), int(iris.Y))).Intersect(picture.Rect)
	for py := box.Min.Y; py < box.Max.Y; py++ {
		for px := box.Min.X; px < box.Max.X; px++ {
			x, y := (float64(px)-iris.X)/iris.R+dx, (float64(py)-iris.Y)/iris.R+dy
			i, j := (x*cos-y*sin+canvasReach)*canvasCells, (x*sin+y*cos+canvasReach)*canvasCells
			v := float64(picture.Pix[py*picture.Stride+px])
			change := brightness*o.own.At(i, j) - v*o.cover.At(i, j)
			if change == 0 || v > 240 { // a glint lies in front of a lens
				continue
			}
			if o.Kind != Camera {
				change *= e.Visible.At(e.Window.ToCell(float64(px), float64(py)))
			}
			out.Pix[py*out.Stride+px] = level(v + change)
		}
	}
	return out
}

// irisLevel is the mean brightness of what is visible of a ring midway between pupil and limbus.
func irisLevel(picture *image.Gray, e eye.Eye) float64 {
	const points = 90
	var light, area float64
	for i := range points {
		px, py := e.Pupil.Point(2 * math.Pi * float64(i) / points)
		lx, ly := e.Limbus.Point(2 * math.Pi * float64(i) / points)
		x, y := (px+lx)/2, (py+ly)/2
		visible := e.Visible.At(e.Window.ToCell(x, y)) + 1e-6
		light, area = light+visible*float64(picture.GrayAt(int(x), int(y)).Y), area+visible
	}
	return light / area
}
