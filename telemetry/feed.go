package telemetry

import (
	"encoding/json"
	"fmt"

	"limbus/store"
)

const (
	cursorName = "mqtt"
	batchSize  = 100
)

// Journal is the part of the store that events are sent from.
type Journal interface {
	EventsAfter(seq uint64, limit int) ([]store.Event, error)
	// Appended returns a channel that is closed at the next append.
	Appended() <-chan struct{}
	Cursor(name string) (uint64, error)
	SetCursor(name string, seq uint64) error
}

// A feed is how far the broker has acknowledged the journal.
type feed struct {
	journal     Journal
	topic       string
	sent, saved uint64
}

func openFeed(journal Journal, topic string) (*feed, error) {
	seq, err := journal.Cursor(cursorName)
	if err != nil {
		return nil, fmt.Errorf("read the MQTT cursor: %w", err)
	}
	return &feed{journal: journal, topic: topic, sent: seq, saved: seq}, nil
}

// sendBatch publishes the oldest unsent events, and reports whether there were any.
func (f *feed) sendBatch(c *conn) (bool, error) {
	events, err := f.journal.EventsAfter(f.sent, batchSize)
	if err != nil {
		return false, fmt.Errorf("read the journal: %w", err)
	}
	batch := make([]message, len(events))
	for i, event := range events {
		batch[i].topic = f.topic
		if batch[i].payload, err = json.Marshal(event); err != nil {
			return false, err
		}
	}
	n, err := c.publish(batch...)
	if n > 0 {
		f.sent = events[n-1].Seq
	}
	return len(events) > 0, err
}

// save makes the place durable. What was sent since the last save is sent again after a crash.
func (f *feed) save() error {
	if f.saved == f.sent {
		return nil
	}
	if err := f.journal.SetCursor(cursorName, f.sent); err != nil {
		return fmt.Errorf("save the MQTT cursor: %w", err)
	}
	f.saved = f.sent
	return nil
}
