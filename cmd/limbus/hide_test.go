package main

import (
	"image"
	"path/filepath"
	"strings"
	"testing"
)

func TestHideAndUnhide(t *testing.T) {
	data, dir := t.TempDir(), t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	wantRun(t, data, []string{"enroll", "Ada", eyeFile(t, 1, 1)}, 0)
	wantRun(t, data, []string{"backup", in("backup")}, 0)
	savePNG(t, in("cover.png"), image.NewGray(image.Rect(0, 0, 800, 600)))
	savePNG(t, in("small.png"), image.NewGray(image.Rect(0, 0, 20, 20)))
	saveText(t, in("clear.txt"), "not sealed")
	for _, c := range [][2]string{
		{"hide backup cover.png hidden.png", ""},
		{"unhide hidden.png again", ""},
		{"hide clear.txt cover.png out.png", "hiding protects nothing"},
		{"hide backup small.png out.png", "hides up to 42 bytes"},
		{"hide backup clear.txt out.png", "not a whole PNG or JPEG"},
		{"hide backup cover.png cover.png", "exists"},
		{"unhide hidden.png backup", "exists"},
		{"unhide cover.png out", "nothing is hidden"},
	} {
		args := strings.Fields(c[0])
		for i := 1; i < len(args); i++ {
			args[i] = in(args[i])
		}
		if _, stderr, status := runLimbus(t, args...); (status == 0) != (c[1] == "") || !strings.Contains(stderr, c[1]) {
			t.Errorf("%s: status %d, %q; want %q", c[0], status, stderr, c[1])
		}
	}
	if loadText(t, in("again")) != loadText(t, in("backup")) {
		t.Error("the backup came out changed")
	}
}
