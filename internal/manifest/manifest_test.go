package manifest_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"limbus/internal/manifest"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "eyes.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRead(t *testing.T) {
	path := save(t, "Eye;Subject;Path\nLEFT.;007;a\\1.png\n\nR;Zoe\u0308;/b/2.png\n;Zoë;3.png\n")
	dir := filepath.Dir(path)
	want := []manifest.Row{
		{Path: dir + "/a/1.png", Subject: "007", Eye: manifest.Left, Line: 2},
		{Path: "/b/2.png", Subject: "Zoë", Eye: manifest.Right, Line: 4},
		{Path: dir + "/3.png", Subject: "Zoë", Eye: manifest.Unknown, Line: 5},
	}
	if got, err := manifest.Read(path); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestErrorsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"path,subject,eye\na.png,1,lfet\n": `eyes.csv: line 2: the eye is "lfet"`,
		"path,eye\na.png,left\n":           "eyes.csv: line 1: the header has no column named subject",
	} {
		if _, err := manifest.Read(save(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
