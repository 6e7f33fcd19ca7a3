package terminal

import (
	"context"
	"log/slog"
	"time"

	"limbus/capture"
	"limbus/internal/access"
	"limbus/internal/checkpoint"
	"limbus/internal/event"
	"limbus/internal/hw/door"
	"limbus/internal/people"
	"limbus/internal/terminal/optics"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/template"
	"limbus/store"
)

// Parts is what a Terminal joins.
type Parts struct {
	Optics     Optics
	Recognizer Recognizer
	People     *people.Registry
	Store      *store.Store
	Door       *door.Door
	Panel      Panel // nil if there is none
	Desk       *checkpoint.Desk
	Alarms     *event.Alarms
	Log        *slog.Logger
	// FaceField is the width in millimetres of a view that shows both eyes, where it is in focus. It is 0 for one eye.
	FaceField float64

	ClockTrusted func() bool
	// Veto, if not nil, is asked before each grant. Anything but "" denies, with that reason.
	Veto func() string
	// Record journals an event without waiting, and Signal shows a decision at the readers.
	Record func(event.Event)
	Signal func(granted bool)
	// Alive is called by the loop each time round, which is every few seconds.
	Alive func()
}

// Settings is what may change while a Terminal runs.
type Settings struct {
	Config
	Policy match.Policy
	Rules  *access.Rules
}

// Optics is the camera and its lamp. Only the terminal's loop calls it. Errors
// other than io.EOF and the context's raise the camera alarm, and are retried.
type Optics interface {
	Kind() capture.Kind
	// Await looks once whether anyone may be at the door, which takes about a
	// second at most and sets the pace of an idle terminal. If so it returns a
	// lit frame from notBefore or later. It returns every image of a folder.
	Await(ctx context.Context, notBefore time.Time) (f capture.Frame, present bool, err error)
	// Check looks, with the lamp out, whether the camera works.
	Check(ctx context.Context) error
	// Next returns the next lit frame. It needs no Await before it.
	Next(ctx context.Context) (capture.Frame, error)
	// Meter is told of the best eye of each frame that has one.
	Meter(s *pipeline.Sample)
	// Unmirror takes what is mirrored in the cornea out of a recent frame's eyes, if the lamp can be put out.
	Unmirror(ctx context.Context, eyes []*pipeline.Sample) ([]*pipeline.Sample, error)
	// Anticipate starts what nobody can see of a challenge, in case an eye of the newest frame is about to match.
	Anticipate(ctx context.Context) error
	// Live returns nil if the subjects are all live eyes, and optics.ErrNotLive if not.
	Live(ctx context.Context, subjects ...optics.Subject) error
	// Survey measures the light around an eye that has just been seen or, given nil, sometimes in the doorway.
	Survey(ctx context.Context, eye *pipeline.Sample) *optics.Light
	// Rest puts every light out. It ends each use of the methods above.
	Rest()
}

// Recognizer is the part of *pipeline.Recognizer that an attempt uses.
type Recognizer interface {
	optics.Locator
	people.Extractor
	Screen(s *pipeline.Sample) error
	EncodeLike(s, screened *pipeline.Sample) (template.Template, error)
	Scorer() match.Scorer
}
