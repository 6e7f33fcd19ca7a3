package localize_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"limbus/pipeline/eye"
	"limbus/pipeline/localize"
	"limbus/pipeline/plane"
)

var localizers = map[string]localize.Localizer{"daugman": localize.Daugman, "hough": localize.Hough}

func each(t *testing.T, test func(*testing.T, localize.Localizer)) {
	t.Helper()
	for name, find := range localizers {
		t.Run(name, func(t *testing.T) { test(t, find) })
	}
}

func paint(size int, shade func(x, y float64) float64) *plane.Plane {
	p := plane.New(size, size)
	for i := range p.Pix {
		p.Pix[i] = float32(shade(float64(i%size), float64(i/size)))
	}
	return p
}

// outside rises softly from 0 to 1 across c.
func outside(c eye.Circle, x, y float64) float64 {
	return 1 / (1 + math.Exp(2*(c.R-math.Hypot(x-c.X, y-c.Y))))
}

func disc(size int, c eye.Circle, noise float64) *plane.Plane {
	random := rand.New(rand.NewPCG(1, 2))
	return paint(size, func(x, y float64) float64 { return outside(c, x, y) + noise*random.NormFloat64() })
}

func miss(a, b eye.Circle) float64 { return max(math.Hypot(a.X-b.X, a.Y-b.Y), math.Abs(a.R-b.R)) }

func TestFindsADiscToAFractionOfACell(t *testing.T) {
	each(t, func(t *testing.T, find localize.Localizer) {
		rapid.Check(t, func(t *rapid.T) {
			reach := rapid.Float64Range(1, 16).Draw(t, "reach")
			want := eye.Circle{
				X: 48 + rapid.Float64Range(-reach, reach).Draw(t, "x"),
				Y: 48 + rapid.Float64Range(-reach, reach).Draw(t, "y"),
				R: rapid.Float64Range(6, 28).Draw(t, "r"),
			}
			got, strength := find(disc(96, want, 0.02), localize.Search{X: 48, Y: 48, Reach: reach, MinR: 4, MaxR: 30})
			if miss(got, want) > 0.2 || strength < 0.8 || strength > 1 {
				t.Fatalf("got %+v with strength %.2f, want %+v", got, strength, want)
			}
		})
	})
}

func TestStaysWithinTheSearch(t *testing.T) {
	p := disc(48, eye.Circle{X: 20, Y: 25, R: 12}, 0.3)
	each(t, func(t *testing.T, find localize.Localizer) {
		rapid.Check(t, func(t *rapid.T) {
			s := localize.Search{
				X: rapid.Float64Range(-60, 110).Draw(t, "x"), Y: rapid.Float64Range(-60, 110).Draw(t, "y"),
				Reach: rapid.Float64Range(0, 40).Draw(t, "reach"), MinR: rapid.Float64Range(0, 40).Draw(t, "min"),
			}
			s.MaxR = s.MinR + rapid.Float64Range(0, 40).Draw(t, "range")
			c, strength := find(p, s)
			inside := max(math.Abs(c.X-s.X), math.Abs(c.Y-s.Y)) <= s.Reach+1e-9 && c.R >= s.MinR && c.R <= s.MaxR
			if !inside || strength < 0 {
				t.Fatalf("got %+v with strength %v for %+v", c, strength, s)
			}
		})
	})
}

func TestFindsNothingWhereNothingRises(t *testing.T) {
	c := eye.Circle{X: 32, Y: 32, R: 15}
	around := localize.Search{X: 32, Y: 32, Reach: 2, MinR: 12, MaxR: 18}
	each(t, func(t *testing.T, find localize.Localizer) {
		for name, p := range map[string]*plane.Plane{
			"flat":        plane.New(64, 64),
			"one cell":    plane.New(1, 1),
			"bright disc": paint(64, func(x, y float64) float64 { return -outside(c, x, y) }),
		} {
			if got, strength := find(p, around); strength != 0 || got != c {
				t.Errorf("%s: got %+v with strength %v", name, got, strength)
			}
		}
		for _, s := range []localize.Search{{}, {X: math.NaN(), MaxR: 9}, {MinR: 9, MaxR: 3}, {Reach: math.Inf(1), MaxR: 9}} {
			if _, strength := find(disc(64, c, 0), s); strength != 0 {
				t.Errorf("%+v: strength %v", s, strength)
			}
		}
	})
}

// A faint circle competes with a strong arc, as a limbus does with a lid.
func TestOptionsSetAStrongArcAside(t *testing.T) {
	want, lid := eye.Circle{X: 32.3, Y: 31.6, R: 15.2}, eye.Circle{X: 32, Y: 32, R: 22}
	top := func(x, y float64) float64 { return min(max((32-y-math.Abs(x-32))/8, 0), 1) }
	p := paint(64, func(x, y float64) float64 { return outside(want, x, y) + 8*top(x, y)*outside(lid, x, y) })
	plain := localize.Search{X: 32, Y: 32, Reach: 2, MinR: 12, MaxR: 25}
	arcs, weight, limit := plain, plain, plain
	arcs.Arcs = []localize.Arc{{Middle: math.Pi / 2, HalfWidth: 2}}
	weight.Weight = paint(64, func(_, y float64) float64 { return min(max(y-22, 0), 1) })
	limit.Limit = 1
	each(t, func(t *testing.T, find localize.Localizer) {
		if got, _ := find(p, plain); miss(got, want) < 3 {
			t.Fatalf("the arc does not mislead a plain search: %+v", got)
		}
		for name, s := range map[string]localize.Search{"arcs": arcs, "weight": weight, "limit": limit} {
			if got, _ := find(p, s); miss(got, want) > 0.3 {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
		}
	})
}

func TestByName(t *testing.T) {
	p, s := disc(64, eye.Circle{X: 31, Y: 33, R: 15}, 0.1), localize.Search{X: 32, Y: 32, Reach: 3, MinR: 12, MaxR: 18}
	for name, same := range map[string]string{"": "daugman", "daugman": "daugman", "Hough": "hough"} {
		find, err := localize.ByName(name)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := find(p, s)
		if want, _ := localizers[same](p, s); got != want {
			t.Errorf("%q is not %s", name, same)
		}
	}
	if _, err := localize.ByName("canny"); err == nil {
		t.Error("an unknown name was accepted")
	}
}

func BenchmarkNarrowSearch(b *testing.B) {
	p := disc(64, eye.Circle{X: 31.3, Y: 33.4, R: 20.2}, 0.002)
	for name, find := range localizers {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				find(p, localize.Search{X: 32, Y: 32, Reach: 3, MinR: 17, MaxR: 23})
			}
		})
	}
}
