package config

import (
	"errors"

	"limbus/pipeline"
	"limbus/pipeline/match"
)

// Recognition is the [recognition] section.
type Recognition struct {
	pipeline.Options
	FalseAccept float64 `toml:"false_accept"` // the chance that one attempt by a stranger is accepted
	Tries       int     `toml:"tries"`        // searches of the gallery in one attempt
}

func defaultRecognition() Recognition {
	return Recognition{Options: pipeline.Options{Method: "cnn", Localizer: "daugman"}, FalseAccept: 1e-5, Tries: 3}
}

// Policy is what an attempt at the door is decided by.
func (r Recognition) Policy() match.Policy {
	return match.Policy{FalseAccept: r.FalseAccept, Tries: r.Tries}
}

// Validate checks the section.
func (r Recognition) Validate() error {
	errs := []error{r.Options.Validate()}
	if !(r.FalseAccept >= 1e-12 && r.FalseAccept <= 1e-3) {
		errs = append(errs, errors.New("false_accept: must be from 1e-12 to 1e-3"))
	}
	if r.Tries < 1 || r.Tries > 10 {
		errs = append(errs, errors.New("tries: must be from 1 to 10"))
	}
	return errors.Join(errs...)
}
