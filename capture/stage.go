package capture

import (
	"context"
	"image"
	"sync"
	"time"

	"limbus/internal/clock"
	"limbus/internal/synth"
)

const (
	stagePeriod = time.Second / 15
	// In a parade, identities 1 to paradeSize take turns.
	paradeSize  = 5
	paradeTurn  = 6 * time.Second
	paradeVisit = 2 * time.Second
)

// Stage is a synthetic camera, with at most one synthetic eye in front of it.
// Show and Leave may be called from any goroutine.
type Stage struct {
	last   time.Time
	shots  uint64
	parade time.Time // when it began; zero if there is none

	mu      sync.Mutex
	visitor *synth.Eye
}

// NewStage returns a stage with nobody on it.
func NewStage() *Stage { return &Stage{} }

// Show puts the eye that synth.NewEye makes of identity in front of the camera.
func (s *Stage) Show(identity uint64) { s.set(synth.NewEye(identity)) }

// Leave empties the stage.
func (s *Stage) Leave() { s.set(nil) }

func (s *Stage) set(visitor *synth.Eye) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visitor = visitor
}

// Next draws a frame. An empty stage is black.
func (s *Stage) Next(ctx context.Context, notBefore time.Time) (Frame, error) {
	if err := clock.Sleep(ctx, max(time.Until(notBefore), time.Until(s.last.Add(stagePeriod)))); err != nil {
		return Frame{}, err
	}
	s.last = time.Now()
	s.shots++
	shot := synth.DoorShot(1<<32 + s.shots) // far from the seeds of enrolment pictures
	visitor := s.present()
	if visitor == nil {
		return Frame{Image: image.NewGray(image.Rect(0, 0, shot.Width, shot.Height)), At: s.last}, nil
	}
	img, _ := visitor.Render(shot)
	return Frame{Image: img, At: s.last}, nil
}

func (s *Stage) present() *synth.Eye {
	if since := s.last.Sub(s.parade); !s.parade.IsZero() && since%paradeTurn < paradeVisit {
		return synth.NewEye(1 + uint64(since/paradeTurn)%paradeSize) //nolint:gosec // not negative
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.visitor
}

// Kind is Synthetic.
func (*Stage) Kind() Kind { return Synthetic }

// Close does nothing.
func (*Stage) Close() error { return nil }
