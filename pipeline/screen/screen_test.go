package screen_test

import (
	"bytes"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"limbus/capture"
	"limbus/internal/manifest"
	"limbus/internal/sim/scene"
	"limbus/internal/sim/synth"
	"limbus/internal/testkit/must"
	"limbus/internal/testkit/realeyes"
	"limbus/internal/testkit/sites"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/plane"
	"limbus/pipeline/quality"
)

var recognizer = sync.OnceValue(func() *pipeline.Recognizer { return must.Get(pipeline.New(pipeline.Options{})) })

// count is of pictures with an eye that is fit to match, and of those refused: for a lens at enrolment and at the
// door, as a print, and at enrolment for any of the screener's reasons.
type count struct{ all, lens, doorLens, print, refused int }

func (c *count) add(img *image.Gray) *pipeline.Sample {
	eyes, err := recognizer().Locate(img)
	if err != nil || eyes[0].Quality.Match != "" {
		return nil
	}
	s := eyes[0]
	s.Quality = quality.Report{}
	must.Get(s, recognizer().Screen(s))
	printed := s.Printed()
	for n, is := range map[*int]bool{
		&c.all: true, &c.lens: s.Quality.Enrol == quality.PrintedLens, &c.doorLens: s.Quality.Match == quality.PrintedLens,
		&c.print: printed, &c.refused: s.Quality.Enrol != "" || printed,
	} {
		if is {
			*n++
		}
	}
	return s
}

func TestLensesAndPrintsAreToldFromSyntheticEyes(t *testing.T) {
	var bare, mirrored, lenses, prints count
	for seed := range uint64(8) {
		img := synth.Image(seed, seed)
		s := bare.add(img)
		if s.Screen.Overlay.All > match.PlainOverlay/2 {
			t.Errorf("a bare eye has an overlay of %.2f", s.Screen.Overlay.All)
		}
		shot := synth.DoorShot(seed)
		shot.Glasses = true
		spectacled, _ := synth.WildEye(seed).Render(shot)
		closeUp, _ := scene.CloseUp(seed, seed)
		for _, other := range []*image.Gray{scene.Recapture(img, s.Eye.Limbus.R, seed), scene.Hazy(img, seed), spectacled, closeUp} {
			bare.add(other)
		}
		if window := mirrored.add(scene.Named("window").Draw(seed).On(img, s.Eye, seed)); window.Screen.Overlay.All < match.PlainOverlay {
			t.Errorf("a window is an overlay of only %.2f", window.Screen.Overlay.All)
		}
		lenses.add(scene.Named([]string{"spokes", "rosette", "mosaic", "hatching"}[seed%4]).Draw(seed).On(img, s.Eye, seed))
		prints.add(scene.Laser.Print(img, s.Eye.Limbus.R, seed))
	}
	if bare.refused > 0 || bare.all < 35 || mirrored.lens > 0 || lenses.doorLens < 7 || prints.print < 7 {
		t.Errorf("bare %+v, under a window %+v, lenses %+v, prints %+v", bare, mirrored, lenses, prints)
	}
}

// copies returns a picture as it is, and as poorer cameras would give it.
func copies(img *image.Gray, radius float64, seed uint64) map[string]*image.Gray {
	resized := func(img *image.Gray, step float64) *image.Gray {
		return plane.Sample(img, plane.Window{Step: step}, int(float64(img.Rect.Dx())/step), int(float64(img.Rect.Dy())/step)).Gray()
	}
	var file bytes.Buffer
	must.Get(0, jpeg.Encode(&file, img, &jpeg.Options{Quality: 35}))
	return map[string]*image.Gray{
		"small": resized(img, max(1, radius/50)), "soft": resized(resized(img, 3), 1.0/3), "noisy": scene.Photograph(img, image.Point{}, 1, 5, rand.New(rand.NewPCG(seed, 1))),
		"compressed": must.Get(jpeg.Decode(&file)).(*image.Gray), "hazy": scene.Hazy(img, seed), "recaptured": scene.Recapture(img, radius, seed),
	}
}

// With LIMBUS_LONG=1 and -v, this gives the error rates in the manual.
func TestRealEyesPassAndDrawnAttacksDoNot(t *testing.T) {
	var lenses []*scene.Overlay
	for _, family := range slices.Repeat(sites.HeldOut(scene.Lens), 10) {
		lenses = append(lenses, family.Draw(uint64(2000+len(lenses))))
	}
	for _, name := range []string{"casia-interval", "casia-lamp", "casia-thousand", "casia-twins", "iitd", "ubiris"} {
		rows := must.Get(manifest.Read(realeyes.Manifest(t, name+"-test")))
		bare, attacks, step := map[string]*count{}, map[string]*count{}, len(rows)/6+1
		if os.Getenv("LIMBUS_LONG") != "" {
			step = 1
		}
		in := func(counts map[string]*count, key string) *count {
			if counts[key] == nil {
				counts[key] = new(count)
			}
			return counts[key]
		}
		for i := 0; i < len(rows); i += step {
			img, seed := must.Get(capture.ReadImage(rows[i].Path)), uint64(i)
			s := in(bare, "as it is").add(img)
			if s == nil {
				continue
			}
			for kind, other := range copies(img, s.Eye.Limbus.R, seed) {
				in(bare, kind).add(other)
			}
			in(attacks, "lens").add(lenses[i%len(lenses)].On(img, s.Eye, seed))
			if printer := scene.Printers[i/10%len(scene.Printers)]; i%10 == 0 {
				in(attacks, string(printer)).add(printer.Print(img, s.Eye.Limbus.R, seed))
			}
		}
		// These bounds hold what has been reached.
		percent := 1
		if name == "ubiris" || name == "casia-thousand" {
			percent = 3
		}
		for kind, c := range bare {
			if t.Logf("%s, %s: %+v", name, kind, *c); c.refused > max(1, c.all*percent/100) {
				t.Errorf("%s, %s: over %d%% of bare eyes are refused", name, kind, percent)
			}
		}
		for kind, c := range attacks {
			if t.Logf("%s, %s: %+v", name, kind, *c); kind == "lens" && c.all-c.lens > max(2, c.all/6) {
				t.Errorf("%s: over a sixth of the lenses could be enrolled", name)
			}
		}
	}
}

func TestMostRealPrintsAreCaught(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(realeyes.Dir(t), "prints", "*.jpg"))
	var prints count
	for _, path := range paths {
		if s := prints.add(must.Get(capture.ReadImage(path))); s != nil {
			t.Logf("%s: %+v", filepath.Base(path), s.Screen)
		}
	}
	if t.Logf("%+v", prints); prints.print < 6 {
		t.Errorf("of %d prints: %+v", len(paths), prints)
	}
}
