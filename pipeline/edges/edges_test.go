package edges_test

import (
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"limbus/pipeline/edges"
	"limbus/pipeline/eye"
	"limbus/pipeline/localize"
	"limbus/pipeline/plane"
)

const side = 200

func paint(noise float64, grey func(x, y float64) float64) *plane.Plane {
	p, random := plane.New(side, side), rand.New(rand.NewPCG(1, 1))
	for i := range p.Pix {
		p.Pix[i] = float32(grey(float64(i%side), float64(i/side)) + noise*random.NormFloat64())
	}
	return p
}

// soft rises from 0 to 1 as v passes zero.
func soft(v float64) float64 { return 1 / (1 + math.Exp(-1.5*v)) }

func TestBiasPicksTheEdgesOfOneDirection(t *testing.T) {
	corner := paint(0, func(x, y float64) float64 { return 50*soft(x-100) + 50*soft(y-100) })
	for name, detect := range map[string]edges.Detector{"sobel": edges.Sobel, "canny": edges.Canny} {
		for bias, want := range map[edges.Bias][2]bool{edges.Unbiased: {true, true}, edges.Vertical: {true, false}, edges.Horizontal: {false, true}} {
			edgeMap, err := detect(corner, bias)
			if err != nil {
				t.Fatal(err)
			}
			if got := [2]bool{edgeMap[40*side+100] != 0, edgeMap[100*side+40] != 0}; got != want {
				t.Errorf("%s with bias %v marks the vertical and horizontal edge: %v", name, bias, got)
			}
		}
	}
}

func TestLocalizersFindALimbusUnderALid(t *testing.T) {
	want := eye.Circle{X: 103.4, Y: 97.7, R: 41.3}
	p := paint(1.5, func(x, y float64) float64 {
		return max(80+30*soft(math.Hypot(x-want.X, y-want.Y)-want.R), 200*soft(75-y))
	})
	sides := []localize.Arc{{HalfWidth: 0.6}, {Middle: math.Pi, HalfWidth: 0.6}}
	for name, find := range edges.Localizers {
		for _, arcs := range [][]localize.Arc{nil, sides} {
			c, strength := find(p, localize.Search{X: 100, Y: 100, Reach: 6, MinR: 35, MaxR: 50, Arcs: arcs})
			if miss := math.Hypot(c.X-want.X, c.Y-want.Y) + math.Abs(c.R-want.R); miss > 2 || strength <= 0 {
				t.Errorf("%s on the arcs %v finds %.1f", name, arcs, c)
			}
		}
		if _, strength := find(plane.New(side, side), localize.Search{X: 100, Y: 100, MinR: 35, MaxR: 50}); strength != 0 {
			t.Errorf("%s finds a circle in a flat plane", name)
		}
	}
}

// eyeBetween draws an iris of radius 64 whose lids are so many radii from its centre, u radii to the side.
func eyeBetween(upper, lower func(u float64) float64) (*image.Gray, eye.Eye) {
	circle := func(r float64) eye.Boundary { return eye.Boundary{Circle: eye.Circle{X: 100, Y: 100, R: r}} }
	return paint(2, func(x, y float64) float64 {
		u, v, r := (x-100)/64, (y-100)/64, math.Hypot(x-100, y-100)
		skin := max(soft(64*(-v-upper(u))), soft(64*(v-lower(u))))
		return 200*skin + (1-skin)*(20+70*soft(r-20)+60*soft(r-64))
	}).Gray(), eye.Eye{Pupil: circle(20), Limbus: circle(64)}
}

func TestLidsAreMasked(t *testing.T) {
	for name, bend := range map[string]float64{"line-lids": 0, "parabola-lids": 0.3} {
		upper := func(u float64) float64 { return 0.5 + 0.1*u - bend*u*u }
		lower := func(u float64) float64 { return 0.75 - bend*u*u }
		img, e := eyeBetween(upper, lower)
		if err := edges.Lids[name].Mask(img, &e); err != nil {
			t.Fatal(err)
		}
		visible := func(u, v float64) bool { return e.Visible.At(e.Window.ToCell(100+64*u, 100+64*v)) > 0.5 }
		for _, u := range []float64{-0.7, 0, 0.7} {
			if visible(u, -upper(u)-0.02) || visible(u, lower(u)+0.02) || !visible(u, -upper(u)+0.17) || !visible(u, lower(u)-0.17) {
				t.Errorf("%s misplaces a lid %v radii to the side", name, u)
			}
		}

		far := func(float64) float64 { return 3 }
		img, e = eyeBetween(far, far)
		if err := edges.Lids[name].Mask(img, &e); err != nil || !visible(0, -0.9) || !visible(0, 0.9) {
			t.Errorf("%s hides part of a wide-open eye: %v", name, err)
		}
	}
}
