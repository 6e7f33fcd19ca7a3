package bench

import (
	"context"
	"errors"
	"image"
	"time"

	"limbus/pipeline"
	"limbus/pipeline/quality"
	"limbus/pipeline/track"
	"limbus/pipeline/unwrap"
)

var stageNames = [...]string{"segment", "unwrap", "judge quality", "encode", "iris template", "screen", "periocular", "whole template", "same iris, tracked"}

var epoch = time.Now()

func elapsed() time.Duration { return time.Since(epoch) }

func timeStages(ctx context.Context, r *pipeline.Recognizer, o Options, clock func() time.Duration) ([]Timing, error) {
	var times [len(stageNames)][]time.Duration
	for round := range 1 + o.Rounds {
		once, err := timeFrame(r, o.Frames[round%len(o.Frames)], clock)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if round == 0 {
			continue // The models allocate on their first run.
		}
		for i := range times {
			times[i] = append(times[i], once[i])
		}
		o.Step()
	}
	timings := make([]Timing, len(times))
	for i, name := range stageNames {
		timings[i] = newTiming(name, times[i])
	}
	return timings, nil
}

// timeFrame times the calls that a terminal makes. Locate covers three stages, so the last two are run again by
// themselves and segmenting is what remains.
func timeFrame(r *pipeline.Recognizer, frame *image.Gray, clock func() time.Duration) (times [len(stageNames)]time.Duration, err error) {
	last := clock()
	lap := func() time.Duration {
		start := last
		last = clock()
		return last - start
	}
	samples, err := r.Locate(frame)
	if err != nil {
		return times, err
	}
	locate := lap()
	if err := r.Screen(samples[0]); err != nil {
		return times, err
	}
	screen := lap()
	if _, err := r.Encode(samples[0]); err != nil {
		return times, err
	}
	encode := lap()
	if _, err := r.Describe(samples[0]); err != nil {
		return times, err
	}
	describe := lap()
	var unwrapping, judging time.Duration
	for _, s := range samples {
		strip := unwrap.RubberSheet(frame, s.Eye)
		unwrapping += lap()
		quality.Judge(frame, s.Eye, strip)
		judging += lap()
	}
	iris := track.New(frame, samples[0].Eye)
	lap()
	iris.Likeness(frame, iris.Seek(frame, samples[0].Eye))
	segment, tracking := max(0, locate-unwrapping-judging), lap()
	return [...]time.Duration{segment, unwrapping, judging, encode, locate + encode, screen, describe, locate + encode + screen + describe, tracking}, nil
}
