package people

import (
	"errors"
	"image"
	"testing"

	"limbus/internal/person"
	"limbus/internal/sim/scene"
	"limbus/internal/sim/synth"
	"limbus/internal/testkit/must"
	"limbus/internal/testkit/sites"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/quality"
	"limbus/pipeline/template"
	"limbus/store"
)

// storeByFirstEncoder stores an eye as Limbus's first release did, which took any pattern for identity.
func storeByFirstEncoder(t *testing.T, r *Registry, first *pipeline.Recognizer, name string, pictures []*image.Gray) {
	var codes []template.Template
	for _, img := range pictures {
		code := must.Get(first.Encode(must.Get(first.Locate(img))[0]))
		code.Version = r.fallback.Version()
		codes = append(codes, code)
	}
	spare := match.Merge(codes)
	record := &store.Record{Person: person.Person{Name: name}, Eyes: []store.Eye{{Reference: template.Template{Version: "retired"}, Fallbacks: []template.Template{spare}}}}
	must.OK(t, errors.Join(must.Get(r.store.Save("test", record))...))
	r.follow(record)
}

func TestOneWearersPatternAdmitsNobodyElseUnderAnyMethod(t *testing.T) {
	first := must.Get(pipeline.Uncalibrated(pipeline.Options{Models: "../../models/testdata/first"}))
	defer first.Close()
	photos := sites.Synthetic()
	for _, family := range []string{"window", "trees", "spokes"} {
		overlay := scene.Named(family).Draw(7)
		var worn []*image.Gray
		for i, p := range photos {
			worn = append(worn, overlay.On(p.Image, p.Eye, uint64(i)))
		}
		for _, method := range []string{"cnn", "gabor", "first release"} {
			model := defaultModel()
			if method == "gabor" {
				model = gaborModel()
			}
			r := openRegistry(t, t.TempDir(), model)
			if method == "first release" {
				storeByFirstEncoder(t, r, first, "Ada", worn[:3])
			} else { // past every check, as if they had all missed it
				var probes []Probe
				for _, img := range worn[:3] {
					code, _, err := model.Template(img)
					if code.Overlay = (template.Overlay{}); err == nil && code.Bits() > 0 {
						probes = append(probes, Probe{Template: code})
					}
				}
				must.OK(t, enrolOne(t, r, Enrolment{Name: "Ada", Probes: probes}).Err)
			}
			for i := 5; i < len(worn); i += 2 {
				if probes, _ := r.Probes(worn[i]); who(r, probes) != "" {
					t.Errorf("%s, %s: stranger %d is taken for Ada", family, method, i)
				}
			}
			if probes, _ := r.Probes(photos[3].Image); family == "window" && method != "gabor" && who(r, probes) != "Ada" {
				t.Errorf("%s: Ada is unknown once the window is shaded", method)
			}
		}
	}
}

func TestLensesAndPrintsAreNotEnrolled(t *testing.T) {
	r, p := openRegistry(t, t.TempDir(), defaultModel()), sites.Synthetic()[0]
	printed := scene.Laser.Print(synth.Image(2, 2), 100, 2)
	for want, img := range map[error]*image.Gray{quality.PrintedLens: scene.Named("mosaic").Draw(1).On(p.Image, p.Eye, 1), quality.PaperPrint: printed} {
		if _, err := r.Examine(img); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	r.options.AllowPrints = true
	if _, err := r.Examine(printed); errors.Is(err, quality.PaperPrint) {
		t.Error("the print check cannot be turned off")
	}
}
