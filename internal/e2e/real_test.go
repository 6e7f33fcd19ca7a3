package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"limbus/internal/manifest"
	"limbus/internal/mosquitto/mosquittotest"
	"limbus/internal/realeyes"
)

// A trial enrols the first three images of each eye of every other subject,
// and keeps all other images as visits.
type trial struct {
	enrolment, visits []manifest.Row
	enrolled          map[string]bool
}

// newTrial takes a spread of the visits, unless LIMBUS_LONG is 1.
func newTrial(t *testing.T) trial {
	t.Helper()
	tr := trial{enrolled: map[string]bool{}}
	var subjects []string
	seen := map[[2]string]int{}
	for i, row := range must(manifest.Read(realeyes.Manifest(t, "casia-lamp-test"))) {
		if !slices.Contains(subjects, row.Subject) {
			tr.enrolled[row.Subject] = len(subjects)%2 == 0
			subjects = append(subjects, row.Subject)
		}
		eye := [2]string{row.Subject, string(row.Eye)}
		if seen[eye]++; tr.enrolled[row.Subject] && seen[eye] <= 3 {
			tr.enrolment = append(tr.enrolment, row)
		} else if i%7 == 0 || os.Getenv("LIMBUS_LONG") == "1" {
			tr.visits = append(tr.visits, row)
		}
	}
	return tr
}

// enrol fills a new data folder. Some images may be refused as poor.
func (tr trial) enrol(t *testing.T) (data string) {
	t.Helper()
	var csv strings.Builder
	csv.WriteString("path,subject,eye\n")
	for _, row := range tr.enrolment {
		fmt.Fprintf(&csv, "%s,%s,%s\n", row.Path, row.Subject, row.Eye)
	}
	data = t.TempDir()
	list := writeFile(t, filepath.Join(t.TempDir(), "enrol.csv"), csv.String())
	if stdout, stderr, status := limbus(t, "enroll", "--data", data, "--manifest", list); status > 1 {
		t.Fatalf("enroll: status %d\n%s%s", status, stdout, stderr)
	}
	return data
}

func TestRealEyesAtTheDoor(t *testing.T) {
	tr, frames := newTrial(t), t.TempDir()
	for i, row := range tr.visits {
		writeFile(t, filepath.Join(frames, fmt.Sprintf("%04d%s", i, filepath.Ext(row.Path))), string(must(os.ReadFile(row.Path))))
	}
	broker := mosquittotest.Start(t)
	sub := subscribe(t, broker)
	run(t, tr.enrol(t), frames, broker.URL())

	var genuine, granted, wrong int
	refusals := map[string]int{}
	for i, d := range sub.decisions(t, len(tr.visits)) {
		visit := tr.visits[i]
		if tr.enrolled[visit.Subject] {
			genuine++
		}
		switch {
		case d.Result == "granted" && d.Person == visit.Subject:
			granted++
		case d.Result == "granted":
			wrong++
			t.Errorf("%s was granted as %s", visit.Path, d.Person)
		case tr.enrolled[visit.Subject]:
			refusals[d.Reason]++
		}
	}
	t.Logf("enrolled people: %d of %d images granted (%.1f%%), refusals %v; strangers: %d images; wrong grants: %d",
		granted, genuine, 100*float64(granted)/float64(genuine), refusals, len(tr.visits)-genuine, wrong)
	if granted*10 < genuine*9 {
		t.Error("under 90% of the enrolled people's images were granted")
	}
}
