package people

import (
	"errors"
	"fmt"

	"limbus/pipeline"
	"limbus/store"
)

const recognitionSetting = store.LocalPrefix + "recognition"

type recognition struct {
	Pipeline pipeline.Options `json:"pipeline"`
	Registry Options          `json:"registry"`
}

// Remember saves how the daemon recognises, so that commands run without it make the same templates and decisions.
func Remember(s *store.Store, stages pipeline.Options, options Options) error {
	return s.SetSetting(recognitionSetting, recognition{stages, options})
}

// Recall makes a registry as the daemon last did, or with the defaults. The caller must close its Recognizer.
func Recall(s *store.Store) (*Registry, error) {
	var saved recognition
	if _, err := s.Setting(recognitionSetting, &saved); err != nil {
		return nil, err
	}
	recognizer, err := pipeline.New(saved.Pipeline)
	if err != nil {
		return nil, fmt.Errorf("load the recognition that the daemon last ran with: %w", err)
	}
	r, err := New(s, recognizer, saved.Registry)
	if err != nil {
		return nil, errors.Join(err, recognizer.Close())
	}
	return r, nil
}
