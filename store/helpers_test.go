package store

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"limbus/internal/event"
	"limbus/internal/person"
	"limbus/internal/testkit/must"
	"limbus/pipeline/template"
)

// bare is a machine with nothing to bind a key to.
func bare(Binding) []byte { return nil }

// open opens a store that is closed when the test ends.
func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir, Options{Machine: bare})
	must.OK(t, err)
	t.Cleanup(func() { must.OK(t, s.Close()) })
	return s
}

// whole fails unless a full check finds nothing to repair.
func whole(t testing.TB, s *Store) {
	t.Helper()
	must.OK(t, s.Check())
	if alarms := s.Alarms(); len(alarms) > 0 {
		t.Fatalf("alarms: %v", alarms)
	}
}

func reopen(t testing.TB, s *Store) *Store {
	t.Helper()
	must.OK(t, s.Close())
	return open(t, s.Dir())
}

func randomTemplate(random *rand.Rand) template.Template {
	t := template.Template{Version: "test-1", Periocular: new(template.Map).Descriptor()}
	for i := range t.Code {
		t.Code[i], t.Mask[i] = random.Uint64(), random.Uint64()|random.Uint64()
	}
	for i := range t.Periocular {
		t.Periocular[i] = int8(random.IntN(255) - 127)
	}
	return t
}

// newRecord makes a person with two eyes of three samples. The templates follow from the name.
func newRecord(name string) *Record {
	random := rand.New(rand.NewChaCha8(key{}.derive(name)))
	r := &Record{Person: person.Person{Name: name}}
	for _, side := range []string{"left", "right"} {
		eye := Eye{Side: side, Reference: randomTemplate(random)}
		for range 3 {
			eye.Samples = append(eye.Samples, randomTemplate(random))
		}
		r.Eyes = append(r.Eyes, eye)
	}
	return r
}

func enrol(t testing.TB, s *Store, names ...string) (records []*Record) {
	t.Helper()
	for _, name := range names {
		records = append(records, newRecord(name))
	}
	refused, err := s.Save("test", records...)
	must.OK(t, err)
	for _, err := range refused {
		must.OK(t, err)
	}
	return records
}

// holds fails unless the store has exactly these people, each with the templates that newRecord gave them.
func holds(t testing.TB, s *Store, names ...string) {
	t.Helper()
	var got []string
	for _, p := range s.People() {
		got = append(got, p.Name)
		record, err := s.Record(p.ID)
		must.OK(t, err)
		if !reflect.DeepEqual(record.Eyes, newRecord(p.Name).Eyes) {
			t.Fatalf("the templates of %s have changed", p.Name)
		}
	}
	visited := map[string]bool{}
	must.OK(t, s.References(func(id string, references []template.Template) error {
		visited[id] = len(references) == 2
		return nil
	}))
	slices.Sort(got)
	if want := slices.Sorted(slices.Values(names)); !slices.Equal(got, want) || len(visited) != len(want) {
		t.Fatalf("the store holds %q with %d references, want %q", got, len(visited), want)
	}
}

func hasAlarm(s *Store, code string) bool {
	return slices.ContainsFunc(s.Alarms(), func(a event.Alarm) bool { return a.Code == code })
}
