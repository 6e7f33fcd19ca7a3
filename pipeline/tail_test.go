package pipeline_test

import (
	"fmt"
	"image"
	"math"
	"os"
	"slices"
	"testing"

	"limbus/internal/sim/scene"
	"limbus/internal/sim/synth"
	"limbus/internal/testkit/must"
	"limbus/internal/testkit/sites"
	"limbus/pipeline"
	"limbus/pipeline/eye"
	"limbus/pipeline/match"
	"limbus/pipeline/template"
)

// rates are the fitted false-match rates at which impostors are counted.
var rates = [...]float64{1e-5, 1e-6, 1e-7, 1e-8}

// A tail compares each subject's irises with all those before.
type tail struct {
	*pipeline.Recognizer
	gallery *match.Gallery
	pairs   int
	beyond  [len(rates)]int
	highest float64
}

// mirror returns a picture's mirror image, which is as good as another eye.
func mirror(img *image.Gray) *image.Gray {
	out := &image.Gray{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
	for row := range slices.Chunk(out.Pix, out.Stride) {
		slices.Reverse(row)
	}
	return out
}

// add takes one subject's pictures. A search scores only its 16 best in full, which is exact for rates this low unless one probe has more.
func (c *tail) add(pictures ...*image.Gray) {
	var codes []template.Template
	for _, img := range pictures {
		eyes, err := c.Locate(img)
		if err != nil || c.Screen(eyes[0]) != nil || eyes[0].Quality.Match != "" {
			continue
		}
		code, err := c.Encode(eyes[0])
		if err != nil {
			continue
		}
		codes, c.pairs = append(codes, code), c.pairs+c.gallery.Len()
		for _, found := range must.Get(c.gallery.SearchExhaustive(&code)) {
			c.highest = max(c.highest, found.Score.Iris)
			for i, rate := range rates {
				if c.Scorer().FalseMatchRate(found.Score.Iris+match.MaxHelp) <= rate {
					c.beyond[i]++
				}
			}
		}
	}
	must.Get(0, c.gallery.Put(fmt.Sprint(c.gallery.Len()), codes...))
}

func (c *tail) check(t *testing.T) {
	t.Logf("%d pairs; highest %.1f; beyond the fitted %v: %v", c.pairs, c.highest, rates, c.beyond)
	for i, rate := range rates {
		if expected := rate * float64(c.pairs); float64(c.beyond[i]) > expected+3*math.Sqrt(expected)+1 {
			t.Errorf("%d impostors reach the rate %g, which allows %.1f", c.beyond[i], rate, expected)
		}
	}
}

// With LIMBUS_LONG=1 this compares over 100 million pairs.
func TestStrangersWhoShareMuchStayUnderTheFittedTail(t *testing.T) {
	r, images, backdropped := must.Get(pipeline.New(pipeline.Options{})), 20, uint64(20)
	defer r.Close()
	if os.Getenv("LIMBUS_LONG") != "" {
		images, backdropped = math.MaxInt, 5000
	}
	fresh := func() *tail { return &tail{Recognizer: r, gallery: match.NewGallery(r.Scorer())} }
	t.Run("one backdrop", func(t *testing.T) {
		plain, mirrored := fresh(), fresh()
		for i := range backdropped {
			img := synth.Backdrop(1<<40+i, 7)
			plain.add(img)
			mirrored.add(mirror(img))
		}
		plain.check(t)
		mirrored.check(t)
	})
	photos := slices.Concat(sites.Real(t, images)...)
	var subjects [][]sites.Photo
	for i, p := range photos {
		if i == 0 || p.Subject != photos[i-1].Subject {
			subjects = append(subjects, nil)
		}
		flipped := p
		flipped.Image = mirror(p.Image)
		if eyes, err := r.Locate(flipped.Image); err == nil {
			flipped.Eye = eyes[0].Eye
			subjects[len(subjects)-1] = append(subjects[len(subjects)-1], p, flipped)
		}
	}
	for _, family := range []string{"bare", "skyline", "dome", "ripples", "shelves", "fringes", "blocks"} {
		t.Run(family, func(t *testing.T) {
			lay := func(img *image.Gray, _ eye.Eye, _ uint64) *image.Gray { return img }
			if family != "bare" {
				lay = scene.Named(family).Draw(3000).On
			}
			c := fresh()
			for n, photos := range subjects {
				var pictures []*image.Gray
				for i, p := range photos {
					pictures = append(pictures, lay(p.Image, p.Eye, uint64(100*n+i)))
				}
				c.add(pictures...)
			}
			c.check(t)
		})
	}
}
