package capture

import (
	"context"
	"errors"
	"time"

	"limbus/internal/clock"
	"limbus/internal/watch"
)

const (
	stallAfter  = 2 * time.Second
	reopenAfter = time.Second
)

// ErrStalled means that a camera is open but has stopped sending frames.
var ErrStalled = errors.New("the camera has stalled")

// camera drains a live stream in the background and keeps only the newest
// frame. It reopens the stream whenever that fails.
type camera struct {
	newest watch.Value[reading]
	taken  time.Time
	stop   context.CancelFunc
	done   chan struct{}
}

type reading struct {
	frame Frame
	err   error
}

func openCamera(open func() (stream, error)) *camera {
	ctx, stop := context.WithCancel(context.Background())
	c := &camera{stop: stop, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		for ctx.Err() == nil {
			c.newest.Set(reading{err: c.drain(ctx, open)})
			_ = clock.Sleep(ctx, reopenAfter)
		}
	}()
	return c
}

func (c *camera) drain(ctx context.Context, open func() (stream, error)) error {
	s, err := open()
	if err != nil {
		return err
	}
	defer s.close()
	for ctx.Err() == nil {
		img, err := s.read()
		if err != nil {
			return err
		}
		c.newest.Set(reading{frame: Frame{Image: img, At: time.Now()}})
	}
	return ctx.Err()
}

func (c *camera) Next(ctx context.Context, notBefore time.Time) (Frame, error) {
	stalled := time.NewTimer(max(0, time.Until(notBefore)) + stallAfter)
	defer stalled.Stop()
	for {
		r, changed := c.newest.Get()
		if r.err != nil {
			return Frame{}, r.err
		}
		if at := r.frame.At; at.After(c.taken) && !at.Before(notBefore) {
			c.taken = at
			return r.frame, nil
		}
		select {
		case <-changed:
		case <-stalled.C:
			return Frame{}, ErrStalled
		case <-ctx.Done():
			return Frame{}, ctx.Err()
		}
	}
}

func (*camera) Kind() Kind { return Camera }

// Close does not wait out a stalled read, which cannot be interrupted.
func (c *camera) Close() error {
	c.stop()
	select {
	case <-c.done:
		return nil
	case <-time.After(stallAfter):
		return ErrStalled
	}
}
