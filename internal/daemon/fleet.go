package daemon

import (
	"context"
	"encoding/json"
	"runtime"
	"strings"

	"limbus/internal/fleet"
	"limbus/internal/people"
	"limbus/internal/terminal"
	"limbus/telemetry"
)

// fleetVeto denies everyone while the fleet's list of people is too old to trust.
func (d *Daemon) fleetVeto() string {
	if d.agent == nil {
		return ""
	}
	return d.agent.Veto()
}

// managed is the daemon as the fleet's agent sees it.
type managed struct{ *Daemon }

func (m managed) Config() (fleet.Config, telemetry.Config, <-chan struct{}) {
	c, changed := m.Daemon.Config()
	return c.Fleet, c.MQTT, changed
}

func (m managed) Settings() string { return strings.Join(m.Layer(LayerFleet), "") }

func (m managed) Preview(settings string) (telemetry.Config, error) {
	c, err := m.Daemon.Preview(LayerFleet, settings)
	return c.MQTT, err
}

func (m managed) Configure(actor, settings string) error {
	if settings == "" {
		return m.Overlay(actor, LayerFleet)
	}
	return m.Overlay(actor, LayerFleet, settings)
}

func (m managed) Operate(actor string, order fleet.Order) error {
	return m.Command(actor, Command{Action: order.Action, For: order.For})
}

func (m managed) Enrol(ctx context.Context, actor string, request json.RawMessage) error {
	var enrolment terminal.Enrolment
	if err := json.Unmarshal(request, &enrolment); err != nil {
		return err
	}
	_, err := m.Terminal.Enrol(ctx, actor, enrolment)
	return err
}

func (m managed) Resend(from uint64) (uint64, error) { return m.reporter.Resend(from) }

func (m managed) Diagnose() any {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return struct {
		Status
		Gallery    people.Status `json:"gallery"`
		HeapBytes  uint64        `json:"heap_bytes"`
		Goroutines int           `json:"goroutines"`
	}{m.Status(), m.Registry.Status(), memory.HeapAlloc, runtime.NumGoroutine()}
}
