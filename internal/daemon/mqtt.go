package daemon

import (
	"context"

	"limbus/telemetry"
)

// report sends the journal to the broker. No fault of MQTT's stops the door.
func (d *Daemon) report(ctx context.Context) {
	c := d.config.Load()
	reporter, err := telemetry.New(telemetry.Options{
		Config: c.MQTT, Site: c.Terminal.Site, ID: c.Terminal.ID, Journal: d.Store, Alarms: d.Alarms, Log: d.Log,
	})
	if err != nil {
		d.Alarms.Set(telemetry.AlarmBroker, err)
		return
	}
	reporter.Run(ctx)
}
