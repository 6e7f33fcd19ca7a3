package console

import (
	"encoding/json"
	"net/http"
	"time"

	"limbus/internal/clock"
	"limbus/internal/terminal"
)

const (
	// heartbeat is the longest that a stream stays silent, so that a page can tell a hung terminal from an idle one.
	heartbeat = 2 * time.Second
	// framePeriod keeps a live view near 15 frames a second, and leaves room for the jitter of a camera at that rate.
	framePeriod = 60 * time.Millisecond
	stalled     = 10 * time.Second
)

// An update is one line of a stream.
type update struct {
	State any      `json:"state"`
	Frame *picture `json:"frame,omitempty"`
}

// A feed says what a stream carries.
type feed struct {
	camera *camera
	// state returns what to send, whether frames go with it, and up to two channels that close when it changes.
	state func() (state any, frames bool, changed [2]<-chan struct{})
}

// stream sends the state and the newest frame as lines of JSON until the request ends. A slow reader misses frames.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, f feed) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	control, encoder := http.NewResponseController(w), json.NewEncoder(w)
	// Only frames that come after the request are sent: the last visitor's eye is not there for the asking.
	_, sighted := s.options.Terminal.Sight()
	var sent time.Time // the last frame
	for due := false; r.Context().Err() == nil; {
		state, frames, changed := f.state()
		line := update{State: state}
		if due {
			var sight terminal.Sight
			if sight, sighted = s.options.Terminal.Sight(); frames {
				sent = time.Now()
				line.Frame = f.camera.picture(sight)
			}
		}
		_ = control.SetWriteDeadline(time.Now().Add(stalled)) // the write reports a closed connection
		if encoder.Encode(line) != nil || control.Flush() != nil {
			return
		}
		due = false
		select {
		case <-sighted:
			due = clock.Sleep(r.Context(), time.Until(sent.Add(framePeriod))) == nil
		case <-changed[0]:
		case <-changed[1]:
		case <-time.After(heartbeat):
		case <-r.Context().Done():
		}
	}
}
