package match

import (
	"reflect"
	"testing"

	"limbus/pipeline/template"
)

func identify(t *testing.T, g *Gallery, probes ...template.Template) Decision {
	t.Helper()
	d, err := g.Identify(Policy{}, probes...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestIdentifyAndVerify(t *testing.T) {
	g, probe := crowd(t, 50), again(someEye(7), 1, 5, 0.3)
	if d := identify(t, g, probe); !d.Match || d.ID != "7" {
		t.Errorf("enrolled: %+v", d)
	}
	for name, d := range map[string]Decision{
		"stranger": identify(t, g, someEye(99)), "no probe": identify(t, g), "empty gallery": identify(t, crowd(t, 0), probe),
	} {
		if d.Match {
			t.Errorf("%s: %+v", name, d)
		}
	}
	for id, want := range map[string]bool{"7": true, "8": false, "unknown": false} {
		if d, err := g.Verify(id, Policy{}, probe); err != nil || d.Match != want {
			t.Errorf("as %s: %+v, %v", id, d, err)
		}
	}
}

func TestTwoPeopleAtOnceAreDenied(t *testing.T) {
	if d := identify(t, crowd(t, 50), someEye(7), someEye(8)); d.Match || !d.Ambiguous {
		t.Errorf("got %+v", d)
	}
}

func TestBothEyesTogetherSufficeWhereNeitherDoes(t *testing.T) {
	g, left, right := crowd(t, 50), someEye(100), someEye(101)
	if err := g.Put("both", left, right); err != nil {
		t.Fatal(err)
	}
	// Just enough flips to leave each eye short of the threshold.
	weak := func(e template.Template, seed int) (probe template.Template) {
		for flipped := 0.42; ; flipped += 0.001 {
			if probe = again(e, seed, 0, flipped); !identify(t, g, probe).Match {
				return probe
			}
		}
	}
	if d := identify(t, g, weak(left, 1), weak(right, 2)); !d.Match || d.ID != "both" {
		t.Errorf("two eyes: %+v", d)
	}
	if d := identify(t, g, weak(left, 1), someEye(200)); d.Match {
		t.Errorf("one eye and a stranger's: %+v", d)
	}
}

func TestMergedSamplesBeatEachOfThem(t *testing.T) {
	e := someEye(1)
	samples := []template.Template{again(e, 1, 0, 0.25), again(e, 2, 4, 0.25), again(e, 3, -5, 0.25)}
	for n := 2; n <= len(samples); n++ {
		merged := Merge(samples[:n])
		for i := range n {
			if got, single := testScorer.compare(&e, &merged).Iris, testScorer.compare(&e, &samples[i]).Iris; got < 1.15*single {
				t.Errorf("%d merged score %.0f, sample %d alone %.0f", n, got, i, single)
			}
		}
	}
}

func TestGroupSortsSamplesByEye(t *testing.T) {
	a, b := someEye(1), someEye(2)
	got := testScorer.Group([]template.Template{a, b, again(a, 1, 3, 0.2), someEye(3), again(b, 2, 0, 0.2)})
	if want := [][]int{{0, 2}, {1, 4}, {3}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
