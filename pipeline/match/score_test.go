package match

import (
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"

	"limbus/pipeline/template"
)

func TestCompareFindsTheRotationInEitherOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, turn := rapid.IntRange(0, 1e6).Draw(t, "seed"), rapid.IntRange(-MaxRotation, MaxRotation).Draw(t, "turn")
		a := someEye(seed)
		b := again(a, seed, turn, 0.3)
		b.Mask[3] = 0
		ab, ba := testScorer.compare(&a, &b), testScorer.compare(&b, &a)
		if ab.Rotation != -turn || ba.Rotation != turn || ab.Fused != ba.Fused || ab.Iris < 40 {
			t.Fatalf("turned by %d: %+v and %+v", turn, ab, ba)
		}
	})
}

func TestFewBitsScoreLowHoweverWellTheyAgree(t *testing.T) {
	a := someEye(1)
	a.Mask = [template.Columns]uint64{0xff}
	none := template.Template{Version: "test"}
	for _, b := range []*template.Template{&a, &none} {
		if got := testScorer.compare(&a, b); !(got.Fused < testScorer.Threshold(Policy{}, 1)) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSectorsFollowASlip(t *testing.T) {
	a := someEye(1)
	b, slipped := a, a.Turned(1)
	copy(b.Code[32:96], slipped.Code[32:96])
	copy(b.Mask[32:96], slipped.Mask[32:96])
	stiff, rotation := rigid(&a.Iris, &b.Iris)
	if bent, _ := elastic(&a.Iris, &b.Iris, rotation); bent < 1.7*float64(stiff) {
		t.Errorf("with half the ring slipped, rigid scores %.0f and elastic only %.0f", stiff, bent)
	}
}

func TestPeriocularCannotStandInForTheIris(t *testing.T) {
	a, twin := someEye(1), someEye(2)
	twin.Periocular = a.Periocular
	got := testScorer.compare(&a, &twin)
	if got.Periocular < 9 || got.Fused != got.Iris+MaxHelp || got.Fused >= testScorer.Threshold(Policy{}, 1) {
		t.Errorf("got %+v", got)
	}
}

func TestUnlikeVersionsAreNeverCompared(t *testing.T) {
	a, other := someEye(1), someEye(1)
	other.Version = "other"
	g := crowd(t, 2)
	_, compareErr := testScorer.Compare(&a, &other)
	_, identifyErr := g.Identify(Policy{}, other)
	_, searchErr := g.Search(&other)
	for _, err := range []error{compareErr, identifyErr, searchErr, g.Put("1", other)} {
		if !errors.Is(err, ErrVersion) {
			t.Errorf("got %v", err)
		}
	}
}

func TestThresholdSharesTheRiskAmongAllComparisons(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Policy{FalseAccept: rapid.Float64Range(1e-9, 1e-2).Draw(t, "risk"), Tries: rapid.IntRange(1, 9).Draw(t, "tries")}
		eyes := rapid.IntRange(1, 1e6).Draw(t, "eyes")
		risk := testScorer.FalseMatchRate(testScorer.Threshold(p, eyes)) * float64(eyes*p.Tries)
		if math.Abs(risk/p.FalseAccept-1) > 1e-6 {
			t.Fatalf("risk %g", risk)
		}
	})
}

func TestCodesLikeTheirOwnRotationsAreNotDistinctive(t *testing.T) {
	e := someEye(1)
	constant, periodic := e.Iris, e.Iris
	for i := range template.Columns {
		constant.Code[i], periodic.Code[i] = e.Code[0], e.Code[i%64]
	}
	if !testScorer.Distinctive(&e.Iris) {
		t.Error("a random code is refused")
	}
	for name, code := range map[string]template.Iris{"constant": constant, "periodic": periodic, "empty": {}} {
		if testScorer.Distinctive(&code) {
			t.Errorf("a %s code passes", name)
		}
	}
}

func BenchmarkCompare(b *testing.B) {
	x, y := someEye(1), someEye(2)
	for b.Loop() {
		testScorer.compare(&x, &y)
	}
}
