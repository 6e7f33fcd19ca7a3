package demo

import (
	"context"
	"fmt"

	"limbus/internal/people"
	"limbus/internal/synth"
	"limbus/internal/terminal"
	"limbus/store"
)

const enrolmentShots = 3

// A visitor is a synthetic eye. A stranger has no name.
type visitor struct {
	name     string
	identity uint64
}

var cast = []visitor{{"Ada", 1}, {"Bashir", 2}, {"", 4}, {"Chen", 3}}

func (s *show) enrol() error {
	for _, v := range cast {
		if v.name == "" {
			continue
		}
		enrolment := people.Enrolment{Name: v.name}
		for shot := range uint64(enrolmentShots) {
			// A picture can be poor, as at a real enrolment.
			if probe, err := s.daemon.Registry.Examine(synth.Image(v.identity, shot)); err == nil {
				enrolment.Probes = append(enrolment.Probes, probe)
			}
		}
		if len(enrolment.Probes) == 0 {
			return fmt.Errorf("enrol %s: %w", v.name, people.ErrNoEye)
		}
		outcomes, err := s.daemon.Registry.Enrol("demo", enrolment)
		if err == nil {
			err = outcomes[0].Err
		}
		if err != nil {
			return fmt.Errorf("enrol %s: %w", v.name, err)
		}
		s.say("Enrolled %s from %d pictures.", v.name, len(enrolment.Probes))
	}
	return nil
}

// receive lets the cast come to the door, one at a time.
func (s *show) receive(ctx context.Context) error {
	if _, err := s.relay(ctx, isLastEnrolment); err != nil {
		return err
	}
	for again := true; again; again = s.Loop {
		for _, v := range cast {
			if err := s.visit(ctx, v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *show) visit(ctx context.Context, v visitor) error {
	if v.name == "" {
		s.say("\nA stranger looks into the camera.")
	} else {
		s.say("\n%s looks into the camera.", v.name)
	}
	s.stage.Show(v.identity)
	d, err := s.relay(ctx, isDecision)
	s.stage.Leave()
	if err != nil {
		return err
	}
	granted := d.Result == store.Granted
	if granted {
		s.say("  GRANTED to %s in %.0f ms: the door unlocks.", d.Person, d.LatencyMS)
	} else {
		s.say("  DENIED (%s): the door stays locked.", d.Reason)
	}
	if granted != (v.name != "") || d.Person != v.name {
		return fmt.Errorf("that decision was wrong: synthetic eye %d is %q", v.identity, v.name)
	}
	return s.awaitIdle(ctx)
}

func (s *show) awaitIdle(ctx context.Context) error {
	for {
		state, changed := s.daemon.Terminal.State()
		if state.Phase == terminal.Idle {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
