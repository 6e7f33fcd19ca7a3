package capture

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gocv.io/x/gocv"
)

func TestOnlyKnownCamerasCountAsCameras(t *testing.T) {
	for source, want := range map[string]Kind{
		"/dev/video99":                         Camera,
		"libcamerasrc ! appsink":               Camera,
		"v4l2src device=/dev/video2!appsink":   Camera,
		"filesrc location=v4l2src ! decodebin": Recording,
		"multifilesrc location=%d.png ! a":     Recording,
		"videotestsrc ! appsink":               Recording,
		"uridecodebin uri=file:///a ! appsink": Recording,
		"v4l2src ! fakesink filesrc ! appsink": Recording,
		"v4l2src ! fakesink file:///a.avi ! b": Recording,
		"synthetic":                            Synthetic,
		t.TempDir():                            Folder,
		"no/such/video.mp4":                    "",
	} {
		if got, err := (Config{Source: source}).Kind(); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: %q, %v; want %q", source, got, err, want)
		}
	}
}

func play(t *testing.T, source string) (frames []Frame) {
	t.Helper()
	s, err := Open(Config{Source: source})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // only frees it
	for {
		f, err := s.Next(t.Context(), time.Time{})
		if errors.Is(err, io.EOF) {
			return frames
		}
		if (err != nil) != (f.Image == nil) {
			t.Fatalf("frame %q: %v", f.Name, err)
		}
		frames = append(frames, f)
	}
}

func TestFolderPlaysItsImagesInNameOrder(t *testing.T) {
	dir := t.TempDir()
	png := encode(t, ".png", gocv.MatTypeCV8UC1, 1)
	for name, data := range map[string][]byte{"c.PNG": png, "a.png": png, "b.jpg": nil, "notes.txt": nil, "._a.png": nil} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var names []string
	for _, f := range play(t, dir) {
		names = append(names, f.Name)
	}
	if !slices.Equal(names, []string{"a.png", "b.jpg", "c.PNG"}) {
		t.Errorf("played %v", names)
	}
}

func TestRecordingsPlayEveryFrameOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clip.avi")
	w, err := gocv.VideoWriterFile(path, "MJPG", 100, testW, testH, true)
	if err != nil {
		t.Fatal(err)
	}
	mat := gocv.NewMatWithSizeFromScalar(gocv.NewScalar(0, 0, 200, 0), testH, testW, gocv.MatTypeCV8UC3)
	defer mat.Close() //nolint:errcheck // only frees it
	for range 5 {
		if err := w.Write(mat); err != nil {
			t.Fatal(err)
		}
	}
	_ = w.Close()
	for _, source := range []string{path, "videotestsrc num-buffers=5 pattern=red ! video/x-raw,format=BGR,framerate=100/1"} {
		frames := play(t, source)
		if len(frames) != 5 || frames[4].At.Sub(frames[0].At) != 40*time.Millisecond || frames[4].Image.Pix[0] < 190 {
			t.Errorf("%s: %d frames", source, len(frames))
		}
	}
}
