package match

import (
	"slices"
	"strconv"
	"testing"

	"limbus/pipeline/template"
)

// under returns a look at an eye in which some sectors show a pattern that is the same for everyone.
func under(eye, look int, region Sectors, flipped float64) template.Template {
	t, pattern := again(someEye(eye), look, 0, 0.2), again(someEye(-1), look, 0, flipped)
	for column := range t.Code {
		if region>>(column/sectorColumns)&1 != 0 {
			t.Code[column], t.Mask[column] = pattern.Code[column], pattern.Mask[column]
		}
	}
	return t
}

func TestARegionThatPeopleShareCountsForNobody(t *testing.T) {
	strict := Policy{FalseAccept: 1e-12}
	for seed := range 40 {
		r := seeded(seed)
		region, g := Sectors(0x3f)<<r.IntN(11), crowd(t, 30)
		// One reference shows the pattern plainly. The others show it faintly, short of a strict threshold.
		for i, flipped := range []float64{0.1, 0.34, 0.34} {
			if err := g.Put(strconv.Itoa(100+i), under(100+i, i, region, flipped)); err != nil {
				t.Fatal(err)
			}
		}
		turn := r.IntN(2*MaxRotation+1) - MaxRotation
		stranger, owner := again(under(200+seed, 10+seed, region, 0.1), 0, turn, 0), again(under(100, 60+seed, region, 0.1), 0, turn, 0)
		if alone := testScorer.compare(new(under(100, 0, region, 0.1)), &stranger); alone.Fused < testScorer.Threshold(strict, 33) {
			t.Fatalf("the pattern gives only %+v, so this tests nothing", alone)
		}
		claimed, _ := g.Verify("100", strict, stranger)
		if d, _ := g.Identify(strict, stranger); d.Match || claimed.Match || d.Shared == 0 || turn == 0 && d.Shared&^region != 0 {
			t.Errorf("seed %d, region %016b: a stranger gets %+v, and with a card %+v", seed, region, d, claimed)
		}
		if d, _ := g.Identify(strict, owner); !d.Match || d.ID != "100" {
			t.Errorf("seed %d: the owner gets %+v", seed, d)
		}
	}
}

func TestBareEyesRaiseNoSuspicion(t *testing.T) {
	g := crowd(t, 300)
	for i := range 600 {
		if d := identify(t, g, again(someEye(i), i, 0, 0.3)); d.Shared != 0 || d.Match != (i < 300) {
			t.Errorf("eye %d: %+v", i, d)
		}
	}
}

func TestOneEyeUnderTwoNamesIsAmbiguous(t *testing.T) {
	g := crowd(t, 5)
	if err := g.Put("twice", again(someEye(3), 1, 0, 0.1)); err != nil {
		t.Fatal(err)
	}
	if d := identify(t, g, again(someEye(3), 2, 0, 0.1)); d.Match || !d.Ambiguous || d.Shared != 0 {
		t.Errorf("got %+v", d)
	}
}

func TestAnOverlayOnAnyFrameIsDiscounted(t *testing.T) {
	s, reference, probe := testScorer, someEye(1), again(someEye(1), 1, 0, 0.3)
	s.OverlayCost, s.OverlayFloor = 30, 0.1
	bare, faint, heavy := s.compare(&reference, &probe), probe, probe
	faint.Overlay.All, heavy.Overlay.All = s.OverlayFloor, 1
	merged := Merge([]template.Template{probe, heavy})
	if got := s.compare(&reference, &faint); got.Fused != bare.Fused {
		t.Errorf("a faint overlay makes %+v of %+v", got, bare)
	}
	if got := s.compare(&reference, &merged); got.Fused != bare.Fused-got.Discount || got.Discount != s.Discount(heavy.Overlay, got.Bits) || got.Discount < 10 {
		t.Errorf("a whole overlay makes %+v of %+v", got, bare)
	}
	s.HardCost, faint.Overlay = 60, template.Overlay{All: 1, Hard: 1}
	mixed := Merge([]template.Template{heavy, faint})
	if got, mirrored := s.Discount(mixed.Overlay, 999), s.Discount(heavy.Overlay, 999); got != 2*mirrored {
		t.Errorf("a hard overlay costs %.1f, and a sharp reflection %.1f", got, mirrored)
	}
	s.OverlayCost = 300
	if got := s.compare(&reference, &merged); got.Iris+MaxHelp >= s.Threshold(Policy{FalseAccept: LoosestFalseAccept}, 1) {
		t.Errorf("a discount greater than the score makes %+v", got)
	}
	stranger := someEye(2)
	if got, want := s.compare(&stranger, &heavy), s.compare(&stranger, &probe); got.Fused != want.Fused {
		t.Errorf("a score that no threshold accepts went from %+v to %+v", want, got)
	}
}

func TestSectorsAsHours(t *testing.T) {
	if got := Sectors(1 | 1<<4 | 1<<12).Hours(); !slices.Equal(got, []int{3, 6, 12}) {
		t.Errorf("right, down and up are at %v", got)
	}
}
