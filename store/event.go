package store

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// The types of event that the store and the matcher give a meaning to. Other packages add their own.
const (
	TypeDecision = "decision"
	TypeEnrolled = "enrolled" // a person was added
	TypeUpdated  = "updated"  // a person's details or templates changed
	TypeRemoved  = "removed"
	TypeSynced   = "synced"   // people were mirrored from the site's list
	TypeExported = "exported" // a backup, or a copy of one person's data, was handed out
	TypeKeys     = "keys"     // the keys were rotated, or a recovery key was made or used
	TypeAlarm    = "alarm"    // Reason is the alarm's code
)

// The results of a decision.
const (
	Granted = "granted"
	Denied  = "denied"
)

// MaxEventSize is the most bytes that an event may take as JSON.
const MaxEventSize = 16 << 10

// An Event is one entry of the journal. Its JSON is also the payload of the MQTT event topic.
type Event struct {
	Seq       uint64            `json:"seq"`  // set by Append; never reused
	Time      time.Time         `json:"time"` // set by Append if zero
	Type      string            `json:"type"`
	Result    string            `json:"result,omitempty"`
	Person    string            `json:"person,omitempty"` // the name at the time
	PersonID  string            `json:"person_id,omitempty"`
	Reason    string            `json:"reason,omitempty"`
	Score     float64           `json:"score,omitempty"`
	LatencyMS float64           `json:"latency_ms,omitempty"`
	Actor     string            `json:"actor,omitempty"` // who asked for a change
	Detail    map[string]string `json:"detail,omitempty"`
}

// MarshalJSON leaves out empty fields, except those that every decision has.
func (e Event) MarshalJSON() ([]byte, error) {
	type fields Event
	if e.Type != TypeDecision {
		return json.Marshal(fields(e))
	}
	return json.Marshal(struct {
		fields
		Person    string  `json:"person"`
		Reason    string  `json:"reason"`
		Score     float64 `json:"score"`
		LatencyMS float64 `json:"latency_ms"`
	}{fields(e), e.Person, e.Reason, e.Score, e.LatencyMS})
}

// A Query selects events. Zero fields select everything.
type Query struct {
	After, Before uint64    // sequence numbers, both exclusive
	Since, Until  time.Time // Since is inclusive, Until exclusive
	Types         []string
	Result        string
	Person        string // a name, in any letter case, or an ID
	Text          string // part of the name, type, result, reason, actor or details, in any letter case
	Newest        bool   // start from the newest; page on by setting Before to the last Seq returned
	Limit         int    // at most MaxPage, which is also the default
}

// MaxPage is the most events that one query returns.
const MaxPage = 10_000

// A filter is a Query made ready for use on many events.
type filter struct {
	Query
	person, text string
}

func newFilter(q Query) filter { return filter{q, NameKey(q.Person), NameKey(q.Text)} }

// index is what a filter reads of an event, so that it need not parse the JSON of those it passes over.
func (e Event) index() string {
	fields := []string{e.Type, e.Result, NameKey(e.Person), e.PersonID, NameKey(e.Reason), NameKey(e.Actor)}
	for _, value := range e.Detail {
		fields = append(fields, NameKey(value))
	}
	return strings.Join(fields, "\x00")
}

func (f filter) admits(when time.Time, index string) bool {
	if when.Before(f.Since) || (!f.Until.IsZero() && !when.Before(f.Until)) {
		return false
	}
	kind, rest, _ := strings.Cut(index, "\x00")
	result, rest, _ := strings.Cut(rest, "\x00")
	name, rest, _ := strings.Cut(rest, "\x00")
	id, _, _ := strings.Cut(rest, "\x00")
	return (len(f.Types) == 0 || slices.Contains(f.Types, kind)) &&
		(f.Result == "" || f.Result == result) &&
		(f.person == "" || f.person == name || f.person == id) &&
		strings.Contains(index, f.text)
}
