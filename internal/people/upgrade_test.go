package people

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"limbus/capture"
	"limbus/internal/event"
	"limbus/internal/manifest"
	"limbus/internal/testkit/must"
	"limbus/internal/testkit/realeyes"
	"limbus/models"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/template"
	"limbus/store"
)

// retire relabels everything that the registry's model made, as if that model were gone. It keeps the fallback codes or not.
func retire(t *testing.T, r *Registry, keepSpares bool) *Registry {
	t.Helper()
	for _, p := range r.store.People() {
		record := must.Get(r.store.Record(p.ID))
		for i := range record.Eyes {
			eye := &record.Eyes[i]
			eye.Reference, eye.Samples = template.Template{Version: "retired"}, []template.Template{{Version: "retired"}}
			if !keepSpares {
				eye.Fallbacks = nil
			}
		}
		must.OK(t, r.store.SaveTemplates("test", record))
	}
	return restart(t, r, r.recognizer)
}

// retrained loads a models folder whose encoder has another digest, as training leaves one.
func retrained(t *testing.T) *pipeline.Recognizer {
	t.Helper()
	const docString = "\x32\x01x" // field 6 of the model
	dir, onnx, calibration := t.TempDir(), append(must.Get(models.Read("", "encoder.onnx")), docString...), defaultModel().Calibration()
	calibration.IrisModel = "cnn-" + models.Digest(onnx)
	must.OK(t, os.WriteFile(filepath.Join(dir, "encoder.onnx"), onnx, 0o600))
	must.OK(t, os.WriteFile(filepath.Join(dir, "deep-encoder.onnx"), must.Get(models.Read("", "deep-encoder.onnx")), 0o600))
	must.OK(t, os.WriteFile(filepath.Join(dir, "cnn.json"), must.Get(json.Marshal(calibration)), 0o600))
	r := must.Get(pipeline.New(pipeline.Options{Models: dir}))
	t.Cleanup(func() { must.OK(t, r.Close()) })
	return r
}

func TestPeopleAreKnownAcrossModels(t *testing.T) {
	next := retrained(t)
	for name, c := range map[string]struct {
		first   *pipeline.Recognizer
		upgrade func(*Registry) *Registry
	}{
		"gabor to cnn":  {gaborModel(), func(r *Registry) *Registry { return restart(t, r, defaultModel()) }},
		"cnn to gabor":  {defaultModel(), func(r *Registry) *Registry { return restart(t, r, gaborModel()) }},
		"cnn to a next": {defaultModel(), func(r *Registry) *Registry { return restart(t, r, next) }},
	} {
		t.Run(name, func(t *testing.T) {
			r := openRegistry(t, t.TempDir(), c.first)
			ada := enrolOne(t, r, Enrolment{Name: "Ada", Probes: join(shots(r, 1, 1, 2), shots(r, 2, 3))}).Person
			r = c.upgrade(r)
			left, waiting := shots(r, 1, 4), r.Status().Upgrading
			m := must.Get(r.Identify(match.Policy{}, left...))
			if m.Person.Name != "Ada" || !must.Get(r.Verify(ada.ID, match.Policy{}, left...)).Match || who(r, shots(r, 3, 5)) != "" {
				t.Fatalf("after the upgrade: %+v", m.Decision)
			}
			if other := enrolOne(t, r, Enrolment{Name: "Mallory", Probes: left}); refusalCode(other.Refused[0]) != Duplicate {
				t.Errorf("her eye was enrolled again: %v", other.Refused)
			}
			for visit := range uint64(visitsToLearn) {
				if r.Status().Upgrading != waiting {
					t.Errorf("after %d visits: %+v", visit, r.Status())
				}
				must.OK(t, r.Learn(must.Get(r.Identify(match.Policy{}, shots(r, 1, 10+visit)...))))
				r = restart(t, r, r.recognizer)
			}
			if status := r.Status(); waiting != 2 || status.Upgrading != 1 || status.Eyes+status.Upgrading != 2 {
				t.Errorf("after learning one eye of %d: %+v", waiting, status)
			}
			if who(r, shots(r, 1, 6)) != "Ada" || who(r, shots(r, 2, 7)) != "Ada" {
				t.Error("an eye is unknown after learning")
			}
			if r = retire(t, r, true); who(r, left) != "Ada" {
				t.Error("she would not survive a second upgrade")
			}
		})
	}
}

func TestOnlyTheEyeThatMatchedIsLearned(t *testing.T) {
	r := openRegistry(t, t.TempDir(), defaultModel())
	enrolOne(t, r, Enrolment{Name: "Ada", Probes: join(shots(r, 1, 1), shots(r, 2, 2))})
	r = retire(t, r, true)
	bystander := shots(r, 3, 3)
	must.OK(t, r.Learn(must.Get(r.Identify(match.Policy{}, join(shots(r, 1, 4), bystander)...))))
	if who(r, bystander) != "" || r.Status().Eyes != 1 {
		t.Errorf("status: %+v", r.Status())
	}
}

func TestLearningDoesNotWaitForARotation(t *testing.T) {
	learn := func() {}
	// A rotation asks the machine for its secrets while it holds the gallery.
	s := must.Get(store.Open(t.TempDir(), store.Options{Machine: func(store.Binding) []byte {
		learn()
		return nil
	}}))
	r := must.Get(New(s, gaborModel(), Options{}))
	enrolOne(t, r, Enrolment{Name: "Ada", Probes: shots(r, 1, 1, 2)})
	r = must.Get(New(s, defaultModel(), Options{}))
	m, learned := must.Get(r.Identify(match.Policy{}, shots(r, 1, 3)...)), errors.New("it was not tried")
	learn = func() { learned = r.Learn(m) }
	if must.OK(t, errors.Join(r.Rotate(event.Event{Type: event.TypeKeys, Reason: "rotated", Actor: "test"}), learned, s.Close())); !m.Match {
		t.Error("there was nothing to learn")
	}
}

func TestPeopleWithNoUsableCodeAreCounted(t *testing.T) {
	r := openRegistry(t, t.TempDir(), defaultModel())
	eye := shots(r, 1, 1)
	enrolOne(t, r, Enrolment{Name: "Ada", Probes: eye})
	if r = retire(t, r, false); !slices.Equal(r.Stranded(), []string{"Ada"}) || who(r, eye) != "" {
		t.Errorf("status: %+v", r.Status())
	}
	if enrolOne(t, r, Enrolment{Name: "Ada", Probes: eye, Replace: true}); r.Status().Stranded != 0 || who(r, eye) != "Ada" {
		t.Errorf("after enrolling again: %+v", r.Status())
	}
}

// TestUpgradeOnRealEyes enrols three images an eye of half the subjects, changes the model, and shows every other image once.
func TestUpgradeOnRealEyes(t *testing.T) {
	if os.Getenv("LIMBUS_LONG") == "" {
		t.Skip("set LIMBUS_LONG=1")
	}
	r := openRegistry(t, t.TempDir(), defaultModel())
	var subjects []string
	var visits []manifest.Row
	enrolled, taken := map[string][]Probe{}, map[string]int{}
	for _, row := range must.Get(manifest.Read(realeyes.Manifest(t, "casia-lamp-test"))) {
		if !slices.Contains(subjects, row.Subject) {
			subjects = append(subjects, row.Subject)
		}
		if taken[row.Subject+row.Eye]++; taken[row.Subject+row.Eye] > 3 || slices.Index(subjects, row.Subject)%2 == 1 {
			visits = append(visits, row)
		} else if probe, err := r.Examine(must.Get(capture.ReadImage(row.Path))); err == nil {
			enrolled[row.Subject] = append(enrolled[row.Subject], probe)
		}
	}
	for name, probes := range enrolled {
		must.OK(t, enrolOne(t, r, Enrolment{Name: name, Probes: probes}).Err)
	}
	learning, known, genuine := copyOf(t, r, retrained(t)), map[string]int{}, 0
	registries := map[string]*Registry{
		"before": r, "learning": learning, "another encoder": copyOf(t, r, learning.recognizer), "another segmenter too": copyOf(t, r, gaborModel()),
	}
	for _, row := range visits {
		img := must.Get(capture.ReadImage(row.Path))
		for name, registry := range registries {
			probes, _ := registry.Probes(img)
			m := must.Get(registry.Identify(match.Policy{}, probes...))
			if m.Person.Name == row.Subject {
				known[name]++
			} else if m.Match {
				t.Errorf("%s: %s was taken for %s", name, row.Path, m.Person.Name)
			}
			if registry == learning {
				must.OK(t, learning.Learn(m))
			}
		}
		if enrolled[row.Subject] != nil {
			genuine++
		}
	}
	t.Logf("known of %d images of enrolled people: %v; %d strangers' images; after learning %+v", genuine, known, len(visits)-genuine, learning.Status())
	// Fallback codes pay a higher threshold and discount, since they may hold a shared pattern.
	if 10*min(known["learning"], known["another encoder"]) < 9*genuine || 10*known["another segmenter too"] < 8*genuine {
		t.Error("too many visits are refused")
	}
}

func copyOf(t *testing.T, r *Registry, recognizer *pipeline.Recognizer) *Registry {
	t.Helper()
	dir := t.TempDir()
	must.OK(t, os.CopyFS(dir, os.DirFS(r.store.Dir())))
	return openRegistry(t, dir, recognizer)
}
