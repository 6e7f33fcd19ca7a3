package pipeline_test

import (
	"image"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"limbus/internal/sim/scene"
	"limbus/internal/sim/synth"
	"limbus/internal/testkit/must"
	"limbus/models"
	"limbus/pipeline"
	"limbus/pipeline/eye"
	"limbus/pipeline/match"
	"limbus/pipeline/template"
)

func load(tb testing.TB, o pipeline.Options) *pipeline.Recognizer {
	tb.Helper()
	r, err := pipeline.New(o)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = r.Close() })
	return r
}

func photograph(identity uint64, change func(*synth.Shot)) (*image.Gray, synth.Truth) {
	shot := synth.DoorShot(100 + identity)
	change(&shot)
	return synth.NewEye(identity).Render(shot)
}

func templateOf(tb testing.TB, r *pipeline.Recognizer, img *image.Gray) (*template.Template, *pipeline.Sample) {
	tb.Helper()
	made, sample, err := r.Template(img)
	if err != nil {
		tb.Fatal(err)
	}
	return &made, sample
}

func apart(a, b eye.Boundary) float64 { return math.Hypot(a.X-b.X, a.Y-b.Y) + math.Abs(a.R-b.R) }

func TestRecognisesInHardConditions(t *testing.T) {
	conditions := map[string]func(*synth.Shot){
		"radius 45, soft": func(s *synth.Shot) { s.Radius, s.Blur = 45, 1 },
		"radius 200":      func(s *synth.Shot) { s.Radius = 200 },
		"large photo":     func(s *synth.Shot) { s.Width, s.Height, s.X, s.Y, s.Radius = 1400, 1000, 700, 500, 330 },
		"in a corner":     func(s *synth.Shot) { s.X, s.Y = 110, 100 },
		"off-angle":       func(s *synth.Shot) { s.GazeX = 0.6 },
		"tilted":          func(s *synth.Shot) { s.Roll = 0.35 },
		"heavy lids":      func(s *synth.Shot) { s.Openness = 0.7 },
		"dilated":         func(s *synth.Shot) { s.Dilation = 0.65 },
		"glasses":         func(s *synth.Shot) { s.Glasses = true },
		"dark":            func(s *synth.Shot) { s.Exposure = 0.3 },
		"bright":          func(s *synth.Shot) { s.Exposure = 1.8 },
		"daylight":        func(s *synth.Shot) { s.Daylight = true },
	}
	recognizers := []*pipeline.Recognizer{load(t, pipeline.Options{}), load(t, pipeline.Options{Localizer: "hough"})}
	scorer := recognizers[0].Scorer()
	own, _ := templateOf(t, recognizers[0], synth.Image(1, 1))
	other, _ := templateOf(t, recognizers[0], synth.Image(2, 1))
	for name, change := range conditions {
		t.Run(name, func(t *testing.T) {
			img, truth := photograph(1, change)
			for _, r := range recognizers {
				probe, s := templateOf(t, r, img)
				if pupil, limbus := apart(s.Eye.Pupil, truth.Pupil)/truth.Limbus.R, apart(s.Eye.Limbus, truth.Limbus)/truth.Limbus.R; pupil > 0.03 || limbus > 0.08 {
					t.Errorf("the pupil is off by %.3f iris radii and the limbus by %.3f", pupil, limbus)
				}
				genuine, _ := scorer.Compare(own, probe)
				impostor, _ := scorer.Compare(other, probe)
				if genuine.Iris < scorer.Threshold(match.Policy{}, 20_000) || impostor.Fused >= scorer.Threshold(match.Policy{}, 1) || s.Quality.Match != "" {
					t.Errorf("genuine %+v, impostor %+v, quality %q", genuine, impostor, s.Quality.Match)
				}
			}
		})
	}
}

func TestFindsBothEyesOfAFrame(t *testing.T) {
	frame := image.NewGray(image.Rect(0, 0, 1280, 480))
	for i := range 2 {
		draw.Draw(frame, image.Rect(640*i, 0, 640*i+640, 480), synth.Image(uint64(i), 1), image.Point{}, draw.Src) //nolint:gosec // 0 or 1.
	}
	samples, err := load(t, pipeline.Options{}).Locate(frame)
	if err != nil || len(samples) != 2 || math.Abs(samples[0].Eye.Limbus.X-samples[1].Eye.Limbus.X) < 600 {
		t.Errorf("found %d eyes: %v", len(samples), err)
	}
}

func TestEmbeddedCalibrationsFitTheEmbeddedModels(t *testing.T) {
	for _, method := range []string{"cnn", "gabor"} {
		if load(t, pipeline.Options{Method: method}).Scorer().Weight <= 0 {
			t.Errorf("%s gives the periocular model no weight", method)
		}
	}
}

func TestAnotherEncoderNeedsItsOwnCalibration(t *testing.T) {
	const docString = "\x32\x01x" // a field that changes the file and not the network
	for _, name := range []string{"encoder.onnx", "deep-encoder.onnx"} {
		o := pipeline.Options{Models: t.TempDir()}
		must.OK(t, os.WriteFile(filepath.Join(o.Models, name), append(must.Get(models.Read("", name)), docString...), 0o600))
		if _, err := pipeline.New(o); err == nil || !strings.Contains(err.Error(), "calibrate") {
			t.Errorf("%s: got %v", name, err)
		}
		r := must.Get(pipeline.Uncalibrated(o))
		if deep := r.Calibration().DeepModel; (deep == "") != (name == "encoder.onnx") {
			t.Errorf("with another %s, the deep encoder is %q", name, deep)
		}
		must.OK(t, r.Close())
	}
}

func TestACoveredIrisIsReadByTheDeepEncoder(t *testing.T) {
	r := load(t, pipeline.Options{})
	var plain, deep float64
	for identity := range uint64(6) {
		reference, _ := templateOf(t, r, synth.Image(identity, 1))
		img, truth := photograph(identity, func(*synth.Shot) {})
		bare, bareSample := templateOf(t, r, img)
		covered, sample := templateOf(t, r, scene.Named("leaded glass").Draw(identity).On(img, truth.Eye(), 1))
		score := func(s, like *pipeline.Sample) float64 {
			return must.Get(r.Scorer().Compare(reference, new(must.Get(r.EncodeLike(s, like))))).Iris
		}
		if covered.Iris != must.Get(r.EncodeLike(sample, sample)).Iris || bare.Iris == must.Get(r.EncodeLike(bareSample, sample)).Iris {
			t.Errorf("eye %d: the overlay does not choose the encoder", identity)
		}
		if usual, other := score(bareSample, bareSample), score(bareSample, sample); other < 0.7*usual {
			t.Errorf("eye %d, bare: %.0f by the encoder, but %.0f by the deep one", identity, usual, other)
		}
		plain, deep = plain+score(sample, bareSample), deep+score(sample, sample)
	}
	if t.Logf("%.0f against %.0f", deep, plain); deep < 1.1*plain {
		t.Error("the deep encoder gains under a tenth")
	}
}

func BenchmarkFrameToTemplate(b *testing.B) {
	img := synth.Image(1, 1)
	for _, method := range []string{"cnn", "gabor"} {
		r := load(b, pipeline.Options{Method: method})
		b.Run(method, func(b *testing.B) {
			for b.Loop() {
				templateOf(b, r, img)
			}
		})
	}
}
