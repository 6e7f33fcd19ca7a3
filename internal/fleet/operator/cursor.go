package operator

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"time"
)

// saveCursorEvery bounds the events that are shown twice after a crash.
const saveCursorEvery = time.Second

// A cursor is the number of the next event wanted from each terminal, or 0 while that is not known.
type cursor struct {
	next map[string]uint64

	file  string // "" for none
	saved map[string]uint64
	when  time.Time
}

func openCursor(file string) (cursor, error) {
	c := cursor{file: file}
	if file != "" {
		data, err := os.ReadFile(file)
		if err := absentIsEmpty(err); err != nil {
			return c, err
		}
		if err == nil && json.Unmarshal(data, &c.saved) != nil {
			return c, fmt.Errorf(`%s is not a cursor of "limbus fleet events"`, file)
		}
	}
	c.next = map[string]uint64{}
	maps.Copy(c.next, c.saved)
	return c, nil
}

func (c *cursor) save(now bool) error {
	if c.file == "" || maps.Equal(c.next, c.saved) || (!now && time.Since(c.when) < saveCursorEvery) {
		return nil
	}
	data, err := json.Marshal(c.next)
	if err != nil {
		return err
	}
	c.saved, c.when = maps.Clone(c.next), time.Now()
	return replaceFile(c.file, data)
}
