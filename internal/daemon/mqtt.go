package daemon

import (
	"context"
	"sync"

	"limbus/internal/config"
	"limbus/internal/fleet/agent"
	"limbus/telemetry"
)

// openMQTT builds the reporter and, for a terminal with a join file, the fleet's agent. It does not touch the network.
func (d *Daemon) openMQTT(_ context.Context, c config.Config) (err error) {
	d.Alarms.Set(AlarmJoin, d.followJoinFile(c.Fleet.Join))
	options := telemetry.Options{
		Config: d.config.Load().MQTT, Site: c.Terminal.Site, ID: c.Terminal.ID, Journal: d.Store, Alarms: d.Alarms, Log: d.Log,
		State: d.mqttState, Unlock: d.unlockForHomeAssistant,
	}
	if c.Fleet.Join.Joined() {
		d.agent, err = agent.New(agent.Options{
			Address: c.Address(), Terminal: managed{d}, Store: d.Store, People: d.Registry, Alarms: d.Alarms, Log: d.Log,
		})
		if err != nil {
			return err
		}
		options.Guest = d.agent.Serve
		d.Serve(d.agent.Run)
	}
	// No fault of MQTT's stops the door.
	if d.reporter, err = telemetry.New(options); err != nil {
		d.Alarms.Set(telemetry.AlarmBroker, err)
	}
	return nil
}

// report keeps the terminal connected to whichever broker its settings name.
func (d *Daemon) report(ctx context.Context) {
	if d.reporter == nil {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { d.reporter.Run(ctx) })
	for ctx.Err() == nil {
		c, changed := d.Config()
		d.reporter.SetConfig(c.MQTT)
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}

func (d *Daemon) mqttState() (telemetry.State, <-chan struct{}) {
	status, changed := d.Door.Status()
	state := telemetry.State{Door: "locked", Contact: "closed", Override: string(status.Override), People: d.Store.Len()}
	if status.Unlocked {
		state.Door = "unlocked"
	}
	if status.Open {
		state.Contact = "open"
	}
	if status.Fire {
		state.Override = "fire"
	}
	return state, changed
}

func (d *Daemon) unlockForHomeAssistant() {
	if err := d.Command("home_assistant", Command{Action: Unlock}); err != nil {
		d.Log.Warn("Home Assistant's unlock was refused", "error", err)
	}
}
