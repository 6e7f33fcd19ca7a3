package nir

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"limbus/internal/pins"
)

func TestAForgottenLampPutsItselfOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := pins.Simulate()
		lamp, err := Open(Config{Pin: "lamp"}, &sim.Board)
		if err != nil || sim.High("lamp") {
			t.Fatalf("lit at start, or %v", err)
		}
		if _, err := lamp.On(); err != nil || !sim.High("lamp") {
			t.Fatalf("not lit: %v", err)
		}
		time.Sleep(MaxPulse + time.Millisecond)
		if _, err := lamp.On(); !errors.Is(err, ErrPulseLimit) || sim.High("lamp") {
			t.Errorf("still lit: %v", err)
		}
	})
}
