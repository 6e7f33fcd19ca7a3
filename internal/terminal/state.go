package terminal

import (
	"limbus/capture"
	"limbus/pipeline"
	"limbus/pipeline/quality"
)

// Phase is what the terminal is doing.
type Phase string

// The phases.
const (
	Idle         Phase = "idle"
	Looking      Phase = "looking"  // an eye is in view
	Checking     Phase = "checking" // the person should keep looking
	Granted      Phase = "granted"
	Denied       Phase = "denied"
	OutOfService Phase = "out_of_service"
)

// State is all that the person at the door may be told. It has no scores, and
// does not tell a fake from a stranger.
type State struct {
	Phase  Phase          `json:"phase"`
	Prompt quality.Reason `json:"prompt,omitempty"` // what is wrong with the newest frame
	Person string         `json:"person,omitempty"` // who was granted
}

// Sight is the newest frame that the terminal looked at. It is biometric data.
type Sight struct {
	Frame capture.Frame      // Image is nil before the first
	Eyes  []*pipeline.Sample // best first
}

// State returns the state, and a channel that is closed when it changes.
func (t *Terminal) State() (State, <-chan struct{}) { return t.state.Get() }

// Sight returns the newest frame, and a channel that is closed at the next.
func (t *Terminal) Sight() (Sight, <-chan struct{}) { return t.sight.Get() }

func (t *Terminal) show(s State) {
	if t.state.Load() != s {
		t.state.Set(s)
	}
}
