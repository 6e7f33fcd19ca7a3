// Package telemetry reports a terminal's events and availability over MQTT.
//
// It only reads the journal, from a goroutine of its own, so no broker can
// delay a decision: while the broker is away, events wait on disk.
package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"limbus/internal/clock"
	"limbus/internal/health"
)

// AlarmBroker is raised while the broker cannot be reached.
const AlarmBroker = "mqtt_offline"

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
	// saveEvery spares the disk a write for each event.
	saveEvery = 5 * time.Second
	// grace is how long a stopping terminal goes on sending.
	grace = 5 * time.Second
)

// Options are what a Reporter needs. Alarms and Log may be nil.
type Options struct {
	Config   Config
	Site, ID string
	Journal  Journal
	Alarms   *health.Alarms
	Log      *slog.Logger
}

// Reporter publishes the journal in order, each event at least once.
type Reporter struct {
	config  Config
	address Address
	feed    *feed
	alarms  *health.Alarms
	log     *slog.Logger
}

// New checks the options. It does not touch the network.
func New(o Options) (*Reporter, error) {
	address := Address{o.Site, o.ID}
	if err := cmp.Or(o.Config.Validate(), address.Validate()); err != nil {
		return nil, err
	}
	feed, err := openFeed(o.Journal, address.Topic("event"))
	if err != nil {
		return nil, err
	}
	return &Reporter{
		config: o.Config, address: address, feed: feed,
		alarms: cmp.Or(o.Alarms, new(health.Alarms)),
		log:    cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
	}, nil
}

// Run reports until ctx ends, reconnecting as often as it must. It then spends
// up to five seconds sending what is left. With no broker it only waits.
func (r *Reporter) Run(ctx context.Context) {
	if r.config.Broker == "" {
		<-ctx.Done()
		return
	}
	lingering, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, cut) })
	for retry := firstRetry; ; retry = min(2*retry, lastRetry) {
		began := time.Now()
		err := r.session(lingering, ctx.Done())
		r.save()
		if ctx.Err() != nil {
			return
		}
		r.alarms.Set(AlarmBroker, fmt.Errorf("broker %s: %w", r.config.Broker, err))
		if time.Since(began) > 2*lastRetry {
			retry = firstRetry
		}
		// The spread keeps a fleet from returning all at once. A stop cuts the wait short, for one last try.
		_ = clock.Sleep(ctx, retry/2+rand.N(retry/2)) //nolint:gosec // not a secret
	}
}

// session is the life of one connection. It returns nil only after stop is closed.
func (r *Reporter) session(ctx context.Context, stop <-chan struct{}) error {
	will := r.availability(Offline)
	c, err := dial(ctx, r.config, r.address.String(), &will)
	if err != nil {
		return err
	}
	defer c.end(nil)
	if _, err := c.publish(r.availability(Online)); err != nil {
		return err
	}
	r.log.Info("connected to the broker", "broker", r.config.Broker, "topics", r.address.Topic("#"))
	r.alarms.Set(AlarmBroker, nil)
	if err := r.follow(c, stop); err != nil {
		return err
	}
	if _, err := c.publish(will); err != nil {
		return err
	}
	c.leave()
	return nil
}

// follow sends events as they come, until stop is closed and none is left.
func (r *Reporter) follow(c *conn, stop <-chan struct{}) error {
	saves := time.NewTicker(saveEvery)
	defer saves.Stop()
	ready := make(chan struct{})
	close(ready)
	for stopping := false; ; {
		wake := r.feed.journal.Appended()
		more, err := r.feed.sendBatch(c)
		if err != nil || (stopping && !more) {
			return err
		}
		if more {
			wake = ready
		}
		select {
		case <-wake:
		case <-stop:
			stopping = true
		case <-saves.C:
			r.save()
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

// save goes on after a failure: a full disk must not silence the terminal too.
func (r *Reporter) save() {
	if err := r.feed.save(); err != nil {
		r.log.Warn("events may be sent twice", "error", err)
	}
}

func (r *Reporter) availability(state string) message {
	return message{r.address.Topic("availability"), []byte(state), true}
}
