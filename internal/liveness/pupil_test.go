package liveness

import (
	"image"
	"path/filepath"
	"testing"
	"time"

	"gocv.io/x/gocv"

	"limbus/internal/realeyes"
	"limbus/pipeline/eye"
)

// The video shows both eyes of one person, and one reflex, which begins at 1.7 s.
// It does not show the light, which is taken to have come on 200 to 300 ms before.
func TestARealPupilPassesOnlyWithTheLight(t *testing.T) {
	const period = 7 * time.Second / 69 // every seventh frame: a step of a challenge
	video, err := gocv.VideoCaptureFile(filepath.Join(realeyes.Dir(t), "pupil-response.mp4"))
	if err != nil {
		t.Fatal(err)
	}
	defer video.Close() //nolint:errcheck // read only
	mat := gocv.NewMat()
	defer mat.Close() //nolint:errcheck // never fails
	var tracks [2][]*eye.Eye
	for video.Read(&mat) {
		_ = video.Grab(6)
		_ = gocv.CvtColor(mat, &mat, gocv.ColorBGRToGray)
		_ = gocv.Resize(mat, &mat, image.Point{}, 2, 2, gocv.InterpolationCubic) // its irises are 32 pixels in radius
		img, _ := mat.ToImage()
		samples, _ := recognizer().Locate(img.(*image.Gray))
		var eyes [2]*eye.Eye
		for _, s := range samples {
			eyes[int(s.Eye.Limbus.X)/640] = &s.Eye
		}
		tracks[0], tracks[1] = append(tracks[0], eyes[0]), append(tracks[1], eyes[1])
	}
	var start time.Time
	for side, track := range tracks {
		var passed []time.Duration
		window := int(ReflexTime / period)
		for first := 1; first+window < len(track); first++ {
			if track[first-1] == nil {
				continue
			}
			white := time.Duration(first) * period
			r := Response{Matched: *track[first-1], White: start.Add(white)}
			for i := first; i <= first+window && !r.Narrowed(); i++ {
				r.Answers = append(r.Answers, Answer{Eye: track[i], Exposed: start.Add(time.Duration(i) * period)})
			}
			if r.Narrowed() {
				passed = append(passed, white.Round(100*time.Millisecond))
			}
			if took := time.Duration(len(r.Answers)-1) * period; first == 14 {
				t.Logf("eye %d: narrowed %v, %v after the light", side, r.Narrowed(), took)
				if !r.Narrowed() {
					t.Errorf("eye %d is refused", side)
				}
			}
		}
		t.Logf("eye %d: %d of %d moments for the light would pass: %v", side, len(passed), len(track)-window-1, passed)
		if len(passed) > 0 && passed[len(passed)-1] > 3*time.Second {
			t.Errorf("eye %d passes with no reflex", side)
		}
	}
}
