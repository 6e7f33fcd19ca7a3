package scene

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Families lists every way of drawing a shared pattern.
var Families = []Family{
	{"window", Reflection, false, window},
	{"trees", Reflection, false, trees},
	{"skyline", Reflection, true, skyline},
	{"palms", Reflection, false, palms},
	{"leaded glass", Reflection, false, leadedGlass},
	{"dome", Reflection, true, dome},
	{"signs", Reflection, true, signs},
	{"ripples", Reflection, true, ripples},
	{"shelves", Reflection, true, shelves},
	{"clouds", Reflection, false, clouds},
	{"bokeh", Reflection, true, bokeh},
	{"spokes", Lens, false, spokes},
	{"rosette", Lens, true, rosette},
	{"mosaic", Lens, true, mosaic},
	{"hatching", Lens, true, hatching},
	{"scales", Lens, true, scales},
	{"rows", Camera, false, rows},
	{"grain", Camera, false, fixedGrain},
	{"fringes", Camera, true, fringes},
	{"blocks", Camera, true, blocks},
	{"honeycomb", Camera, true, honeycomb},
	{"dust", Camera, true, dust},
}

// Named returns the family of that name, which must be one.
func Named(name string) Family {
	return Families[slices.IndexFunc(Families, func(f Family) bool { return f.Name == name })]
}

type dice struct{ *rand.Rand }

func (d dice) in(lo, hi float64) float64 { return lo + (hi-lo)*d.Float64() }

// lattice returns a value from 0 to 1 for each unit square.
func (d dice) lattice() field {
	const side = 64
	var values [side * side]float64
	for i := range values {
		values[i] = d.Float64()
	}
	return func(x, y float64) float64 {
		return values[int(math.Floor(y))&(side-1)*side+int(math.Floor(x))&(side-1)]
	}
}

// noise returns a smooth field from -1 to 1, with features a unit wide.
func (d dice) noise() field {
	at := d.lattice()
	return func(x, y float64) float64 {
		u, v := edge(2*(x-math.Floor(x))-1), edge(2*(y-math.Floor(y))-1)
		return 2*((1-v)*((1-u)*at(x, y)+u*at(x+1, y))+v*((1-u)*at(x, y+1)+u*at(x+1, y+1))) - 1
	}
}

// cells scatters a point in each unit square. It returns how much nearer the nearest is than the next, and a value
// from 0 to 1 that belongs to the nearest.
func (d dice) cells(scatter float64) func(x, y float64) (depth, value float64) {
	across, down, values := d.lattice(), d.lattice(), d.lattice()
	return func(x, y float64) (depth, value float64) {
		nearest, next := math.Inf(1), math.Inf(1)
		for k := range 9 {
			i, j := math.Floor(x)+float64(k%3-1), math.Floor(y)+float64(k/3-1)
			distance := math.Hypot(i+0.25+0.5*float64(int(j)&1)+scatter*(across(i, j)-0.5)-x, j+0.5+scatter*(down(i, j)-0.5)-y)
			if next = min(next, max(nearest, distance)); distance < nearest {
				nearest, value = distance, values(i, j)
			}
		}
		return next - nearest, value
	}
}

// edge rises smoothly from 0 to 1 as x goes from -1 to 1.
func edge(x float64) float64 {
	x = min(max(x, -1), 1)
	return 0.5 + x*(0.75-0.25*x*x)
}

// gaps is 0 within half a width of each whole number, and 1 between.
func gaps(x, width float64) float64 { return edge((math.Abs(x-math.Round(x)) - width/2) / 0.03) }

func window(d dice) field {
	w, h, bar, near, top := d.in(0.12, 0.3), d.in(0.15, 0.35), d.in(0.12, 0.25), d.in(0.1, 0.4), d.in(0.4, 0.8)
	return func(x, y float64) float64 {
		return edge((math.Abs(x)-near)/0.01) * edge((top-math.Abs(y-0.1))/0.01) * gaps(x/w, bar) * gaps(y/h, bar)
	}
}

func trees(d dice) field {
	leaves, size, open := d.noise(), d.in(4, 12), d.in(-0.2, 0.25)
	return func(x, y float64) float64 {
		return edge((leaves(size*x, size*y) + 0.6*leaves(2.3*size*x+20, 2.3*size*y) + 0.3*leaves(5*size*x, 5*size*y+20) - open) / 0.1)
	}
}

func skyline(d dice) field {
	heights, lights, width, storey, street := d.lattice(), d.lattice(), d.in(0.1, 0.25), d.in(0.05, 0.1), d.in(0.5, 0.9)
	return func(x, y float64) float64 {
		if y < street-1.2*heights(x/width, 0) {
			return 1
		}
		return math.Round(0.8*lights(x/storey, y/storey)) * gaps(x/storey, 0.3) * gaps(y/storey, 0.3)
	}
}

func palms(d dice) field {
	type crown struct{ x, y, fronds, droop, reach float64 }
	crowns := make([]crown, 3+d.IntN(4))
	for i := range crowns {
		crowns[i] = crown{d.in(-0.9, 0.9), d.in(-0.5, 0.8), float64(7 + d.IntN(8)), d.in(-1.5, 1.5), d.in(0.4, 0.7)}
	}
	return func(x, y float64) float64 {
		sky := 1.0
		for _, c := range crowns {
			r := math.Hypot(x-c.x, y-c.y) / c.reach
			frond := c.fronds * (math.Atan2(y-c.y, x-c.x) + 0.3*c.droop*r*r) / (2 * math.Pi)
			sky *= max(edge((r-1)/0.03), gaps(frond, (1-r)*(0.7+0.3*math.Sin(45*r))))
		}
		return sky
	}
}

func leadedGlass(d dice) field {
	panes, size := d.cells(0.9), d.in(3.5, 8)
	return func(x, y float64) float64 {
		depth, tint := panes(size*x, size*y)
		return edge((depth-0.12)/0.04) * (0.5 + 0.5*tint)
	}
}

func dome(d dice) field {
	cx, cy, ribs, rings := d.in(-0.7, 0.7), d.in(-1, 0.3), float64(14+d.IntN(20)), d.in(4, 9)
	return func(x, y float64) float64 {
		r, turn := math.Hypot(x-cx, y-cy), math.Atan2(y-cy, x-cx)/(2*math.Pi)
		return gaps(ribs*turn+rings*r/2, 0.2) * gaps(ribs*turn-rings*r/2, 0.2)
	}
}

// signs are lines of lit lettering, whose strokes are those of a seven-segment display.
func signs(d dice) field {
	strokes, lines, w, tall, stroke := d.lattice(), d.lattice(), d.in(0.12, 0.25), d.in(1.5, 2.2), d.in(0.2, 0.35)
	return func(x, y float64) float64 {
		u, v := 2*x/w, 3*y/(w*tall)
		i, j := math.Floor(u), math.Floor(v)
		upright := (1 - gaps(u, 2*stroke)) * math.Round(strokes(math.Round(u), j)) * float64(min(1, int(j+60)%3))
		level := (1 - gaps(v, 2*stroke)) * math.Round(strokes(i+20, math.Round(v)+30)) * float64(int(i)&1)
		return max(upright, level) * math.Round(0.3+lines(0, v/3))
	}
}

// ripples are the net of light that a sunlit pool throws on a ceiling. It has no sharp edge.
func ripples(d dice) field {
	net, bendX, bendY, size, width := d.cells(1), d.noise(), d.noise(), d.in(3, 7), d.in(0.1, 0.25)
	return func(x, y float64) float64 {
		depth, _ := net(size*x+0.4*bendX(size*x, size*y), size*y+0.4*bendY(size*x, size*y))
		return math.Exp(-depth / width)
	}
}

// shelves hold goods of every shade and height, lit from above.
func shelves(d dice) field {
	shades, heights, pitch, width := d.lattice(), d.lattice(), d.in(0.2, 0.4), d.in(0.05, 0.15)
	return func(x, y float64) float64 {
		row := math.Floor(y / pitch)
		down, across := y/pitch-row, x/width+shades(40, row)
		if down < 0.6*heights(across, row) {
			return 0.1
		}
		return shades(across, row) * (1 - 0.4*down) * gaps(across, 0.1)
	}
}

// clouds have no edge, and are as coarse as an iris's own texture.
func clouds(d dice) field {
	shade, size := d.noise(), d.in(8, 22)
	return func(x, y float64) float64 { return 0.5 + 0.35*shade(size*x, size*y) + 0.15*shade(2*size*y+9, 2*size*x) }
}

// bokeh is a ceiling of lamps, out of focus.
func bokeh(d dice) field {
	across, down, power, size := d.lattice(), d.lattice(), d.lattice(), d.in(4, 12)
	return func(x, y float64) (light float64) {
		for k := range 9 {
			i, j := math.Floor(size*x)+float64(k%3-1), math.Floor(size*y)+float64(k/3-1)
			r := math.Hypot(i+across(i, j)-size*x, j+down(i, j)-size*y)
			light += power(i, j) * math.Exp(-7*r*r)
		}
		return math.Tanh(1.5 * light)
	}
}

// halftone prints a share of ink as dots on a square lattice.
func halftone(d dice, share field) field {
	pace := 2 * math.Pi / d.in(0.03, 0.055)
	return func(x, y float64) float64 {
		return edge((share(x, y) - 0.5 - 0.25*(math.Cos(pace*x)+math.Cos(pace*y))) / 0.1)
	}
}

func spokes(d dice) field {
	streaks, count := d.noise(), float64(1+d.IntN(2))
	return halftone(d, func(x, y float64) float64 {
		return 0.5 + 0.6*streaks(count*64*math.Atan2(y, x)/(2*math.Pi), 3*math.Hypot(x, y))
	})
}

func rosette(d dice) field {
	petals, waves, wobble := float64(9+d.IntN(16)), d.in(18, 34), d.noise()
	return halftone(d, func(x, y float64) float64 {
		return 0.5 + 0.5*math.Sin(waves*math.Hypot(x, y)+4*math.Abs(math.Sin(petals*math.Atan2(y, x)/2))+2*wobble(5*x, 5*y))
	})
}

func mosaic(d dice) field {
	tiles, size := d.cells(1), d.in(12, 26)
	return func(x, y float64) float64 {
		depth, ink := tiles(size*x, size*y)
		return edge((depth-0.15)/0.08) * edge((ink-0.35)/0.01)
	}
}

func hatching(d dice) field {
	present, lines, dashes, slant := d.lattice(), float64(90+d.IntN(80)), d.in(6, 14), d.in(-25, 25)
	return func(x, y float64) float64 {
		r := math.Hypot(x, y)
		line := lines*math.Atan2(y, x)/(2*math.Pi) + slant*r
		dash := dashes*r + present(line, 40)
		return gaps(line, 0.3) * gaps(dash, 0.2) * math.Round(0.2+present(line, dash))
	}
}

// scales overlap in rings, as a fish's do.
func scales(d dice) field {
	around, rings, shade := float64(24+d.IntN(36)), d.in(7, 14), d.lattice()
	return halftone(d, func(x, y float64) float64 {
		ring := rings * math.Hypot(x, y)
		turn := around*math.Atan2(y, x)/(2*math.Pi) + math.Floor(ring)/2
		return math.Hypot(turn-math.Floor(turn)-0.5, ring-math.Floor(ring)) * (0.5 + 0.5*shade(turn, ring))
	})
}

// A camera's patterns have about unit spread.

func rows(d dice) field {
	level, pace := d.noise(), d.in(15, 50)
	return func(_, y float64) float64 { return 2 * level(0, pace*y) }
}

func fixedGrain(d dice) field {
	level, pace := d.noise(), d.in(25, 50)
	return func(x, y float64) float64 { return 1.7 * (level(pace*x, pace*y) + level(0.7*pace*y+9, 0.7*pace*x)) }
}

// fringes are a cover glass's, under a narrow band of light.
func fringes(d dice) field {
	cx, cy, pace := d.in(-1.5, 1.5), d.in(-1.5, 1.5), d.in(12, 35)
	return func(x, y float64) float64 { return math.Sqrt2 * math.Sin(pace*((x-cx)*(x-cx)+(y-cy)*(y-cy))) }
}

// blocks are the offsets of a sensor that is read out in tiles.
func blocks(d dice) field {
	level, w, h := d.lattice(), d.in(0.05, 0.16), d.in(0.05, 0.16)
	return func(x, y float64) float64 { return 3.4 * (level(x/w, y/h) - 0.5) }
}

// honeycomb is the shadow of a fibre plate or a grille.
func honeycomb(d dice) field {
	comb, size := d.cells(0.2), d.in(6, 16)
	return func(x, y float64) float64 {
		depth, _ := comb(size*x, size*y)
		return 2.5*edge((depth-0.15)/0.12) - 1.7
	}
}

// dust on a cover glass casts rings of shadow.
func dust(d dice) field {
	across, down, depth, size := d.lattice(), d.lattice(), d.lattice(), d.in(3, 7)
	return func(x, y float64) (shadow float64) {
		for k := range 9 {
			i, j := math.Floor(size*x)+float64(k%3-1), math.Floor(size*y)+float64(k/3-1)
			r := math.Hypot(i+across(i, j)-size*x, j+down(i, j)-size*y)
			shadow -= 3.5 * depth(i, j) * edge((0.45-r)/0.08) * (0.4 + 0.6*edge((r-0.25)/0.08))
		}
		return shadow + 1
	}
}
