package people

import (
	"os"
	"slices"
	"testing"

	"limbus/capture"
	"limbus/internal/manifest"
	"limbus/internal/must"
	"limbus/internal/realeyes"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/template"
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
				eye.Spares = nil
			}
		}
		must.OK(t, r.store.Relearn("test", record))
	}
	return restart(t, r, r.recognizer)
}

func TestPeopleAreKnownAcrossModels(t *testing.T) {
	for name, c := range map[string]struct {
		first   *pipeline.Recognizer
		upgrade func(*Registry) *Registry
	}{
		"gabor to cnn":  {gaborModel(), func(r *Registry) *Registry { return restart(t, r, defaultModel()) }},
		"cnn to gabor":  {defaultModel(), func(r *Registry) *Registry { return restart(t, r, gaborModel()) }},
		"cnn to a next": {defaultModel(), func(r *Registry) *Registry { return retire(t, r, true) }},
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
			if status := r.Status(); status.Upgrading != max(waiting-1, 0) || status.Eyes+status.Upgrading != 2 {
				t.Errorf("after learning one eye of %d: %+v", waiting, status)
			}
			if who(r, shots(r, 1, 6)) != "Ada" || who(r, shots(r, 2, 7)) != "Ada" {
				t.Error("an eye is unknown after learning")
			}
			if r = retire(t, r, true); waiting > 0 && who(r, left) != "Ada" {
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

func TestPeopleWithNoUsableCodeAreCounted(t *testing.T) {
	r := openRegistry(t, t.TempDir(), defaultModel())
	eye := shots(r, 1, 1)
	enrolOne(t, r, Enrolment{Name: "Ada", Probes: eye})
	if r = retire(t, r, false); r.Status().Stranded != 1 || who(r, eye) != "" {
		t.Errorf("status: %+v", r.Status())
	}
	if enrolOne(t, r, Enrolment{Name: "Ada", Probes: eye, Replace: true}); r.Status().Stranded != 0 || who(r, eye) != "Ada" {
		t.Errorf("after enrolling again: %+v", r.Status())
	}
}

// TestUpgradeOnRealEyes enrols three images an eye of half the subjects, retires the model, and shows every other image once.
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
	before := r
	r = retire(t, r, true)
	frozen := copyOf(t, r)
	var genuine, known, knownBefore, knownFrozen int
	for _, row := range visits {
		probes, _ := r.Probes(must.Get(capture.ReadImage(row.Path)))
		m := must.Get(r.Identify(match.Policy{}, probes...))
		must.OK(t, r.Learn(m))
		if m.Match && m.Person.Name != row.Subject {
			t.Errorf("%s was taken for %s", row.Path, m.Person.Name)
		}
		if enrolled[row.Subject] != nil {
			genuine++
			for counter, registry := range map[*int]*Registry{&knownBefore: before, &knownFrozen: frozen} {
				if who(registry, probes) == row.Subject {
					*counter++
				}
			}
			if m.Match {
				known++
			}
		}
	}
	t.Logf("of %d images of enrolled people: %d known before the upgrade, %d by fallback codes alone, %d with learning; %d strangers' images; then %+v",
		genuine, knownBefore, knownFrozen, known, len(visits)-genuine, r.Status())
	if 10*known < 9*genuine {
		t.Error("more than one visit in ten is refused")
	}
}

func copyOf(t *testing.T, r *Registry) *Registry {
	t.Helper()
	dir := t.TempDir()
	must.OK(t, os.CopyFS(dir, os.DirFS(r.store.Dir())))
	return openRegistry(t, dir, r.recognizer)
}
