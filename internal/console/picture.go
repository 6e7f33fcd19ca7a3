package console

import (
	"bytes"
	"image"
	"image/jpeg"
	"sync"

	"limbus/internal/terminal"
	"limbus/pipeline/eye"
	"limbus/pipeline/plane"
	"limbus/pipeline/quality"
)

// A picture is one frame of a live view.
type picture struct {
	JPEG []byte `json:"jpeg"`
	*findings
}

// findings are for aiming the camera. Lengths are in pixels of the frame, which may be larger than the JPEG.
type findings struct {
	Width  int        `json:"width"`
	Height int        `json:"height"`
	Eyes   []eyeFound `json:"eyes"` // best first
}

type eyeFound struct {
	Pupil   eye.Boundary   `json:"pupil"`
	Limbus  eye.Boundary   `json:"limbus"`
	Quality quality.Report `json:"quality"`
}

// A camera makes pictures of frames, once a frame however many are watching.
type camera struct {
	side     int // the most pixels on a picture's longer side
	annotate bool

	mu     sync.Mutex
	source *image.Gray
	made   *picture
}

// picture returns nil when there is no frame.
func (c *camera) picture(sight terminal.Sight) *picture {
	frame := sight.Frame.Image
	if frame == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if frame == c.source {
		return c.made
	}
	var file bytes.Buffer
	if jpeg.Encode(&file, shrink(frame, c.side), &jpeg.Options{Quality: 75}) != nil {
		return nil
	}
	c.source, c.made = frame, &picture{JPEG: file.Bytes()}
	if c.annotate {
		c.made.findings = &findings{frame.Rect.Dx(), frame.Rect.Dy(), []eyeFound{}}
		for _, s := range sight.Eyes {
			c.made.Eyes = append(c.made.Eyes, eyeFound{s.Eye.Pupil, s.Eye.Limbus, s.Quality})
		}
	}
	return c.made
}

func shrink(img *image.Gray, side int) *image.Gray {
	step := float64(max(img.Rect.Dx(), img.Rect.Dy())) / float64(side)
	if step <= 1 {
		return img
	}
	w, h := max(1, int(float64(img.Rect.Dx())/step)), max(1, int(float64(img.Rect.Dy())/step))
	return plane.Sample(img, plane.Window{X: (step - 1) / 2, Y: (step - 1) / 2, Step: step}, w, h).Gray()
}
