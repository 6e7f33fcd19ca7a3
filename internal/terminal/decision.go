package terminal

import (
	"math"
	"time"

	"limbus/store"
)

// Reason is why entry was denied: one of these, or a quality.Reason.
type Reason string

// The terminal's own reasons.
const (
	NoMatch    Reason = "no_match"
	Ambiguous  Reason = "ambiguous" // two people matched
	NotLive    Reason = "not_live"
	Unreadable Reason = "unreadable" // a folder's image
	Fault      Reason = "fault"
)

// The alarms that the terminal raises.
const (
	AlarmCamera  = "camera"
	AlarmJournal = "journal"
)

// conclude records the decision and acts on it. A grant is on disk before the relay moves.
func (t *Terminal) conclude(a *attempt) {
	event := a.event()
	_, err := t.parts.Store.Append(event)
	t.parts.Alarms.Set(AlarmJournal, err)
	if err == nil && a.reason == "" {
		err = t.parts.Door.Grant()
	}
	if err != nil {
		t.parts.Log.Error("entry denied by a fault", "error", err)
		event.Result, event.Reason = store.Denied, string(Fault)
	}
	// Names stay out of the log, which is not sealed.
	t.parts.Log.Info("decision", "result", event.Result, "reason", event.Reason, "person_id", event.PersonID, "latency_ms", event.LatencyMS)
	if event.Result == store.Denied {
		t.show(State{Phase: Denied})
		return
	}
	t.show(State{Phase: Granted, Person: event.Person})
	if err := t.parts.People.Learn(a.match); err != nil {
		t.parts.Log.Warn("cannot upgrade a template", "error", err)
	}
}

func (a *attempt) event() store.Event {
	e := store.Event{
		Type: store.TypeDecision, Result: store.Granted, Reason: "match",
		Score:     math.Round(a.match.Score.Fused*100) / 100,
		LatencyMS: float64(time.Since(a.since).Round(100*time.Microsecond)) / float64(time.Millisecond),
	}
	if a.reason != "" {
		e.Result, e.Reason = store.Denied, string(a.reason)
	}
	if a.match.Match {
		e.Person, e.PersonID = a.match.Person.Name, a.match.Person.ID
	}
	if a.frame.Name != "" {
		e.Detail = map[string]string{"image": a.frame.Name}
	}
	return e
}
