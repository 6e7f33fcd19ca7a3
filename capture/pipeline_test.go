package capture

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"limbus/capture/internal/gst"
)

const testPattern = "videotestsrc name=pattern is-live=true pattern=white ! video/x-raw,width=162,height=120,framerate=100/1,format="

func TestAPipelineGivesGreyFramesWhateverItsFormatAndSink(t *testing.T) {
	for _, ending := range []string{"GRAY8", "NV12 ! appsink drop=true max-buffers=1", "BGRx ! videoconvert!appsink", "GRAY16_LE"} {
		s, err := openPipeline(Config{Source: testPattern + ending})
		if err != nil {
			t.Fatal(err)
		}
		img, _, err := s.read()
		if err != nil || img.Rect.Dx() != 162 || len(img.Pix) != 162*120 || img.Pix[len(img.Pix)-1] < 230 || img.Pix[162] < 230 {
			t.Errorf("%s: %v", ending, err)
		}
		if s.expose(1) {
			t.Errorf("%s: a test pattern has an exposure", ending)
		}
		s.close()
	}
	if _, err := openPipeline(Config{Source: "nosuchsrc ! appsink"}); err == nil || !strings.Contains(err.Error(), `no element "nosuchsrc"`) {
		t.Errorf("a misspelt element: %v", err)
	}
}

func TestAStalledPipelineIsStartedAgain(t *testing.T) {
	opened := make(chan *gst.Pipeline, 100)
	c := openCamera(Config{}, func() (stream, error) {
		s, err := openPipeline(Config{Source: testPattern + "GRAY8 ! valve name=valve"})
		if err != nil {
			return nil, err
		}
		p := s.(*livePipeline)
		if len(opened) == 0 {
			_, _, err = p.read()
			if !p.Set("valve", "drop", "true") || p.Set("valve", "exposure-time", "1") {
				t.Error("a valve's properties are misreported")
			}
		}
		opened <- p.Pipeline
		return s, err
	})
	defer c.Close() //nolint:errcheck // only frees it
	var failure error
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		_, changed := c.newest.Get()
		_, err := c.Next(t.Context(), time.Now())
		if err == nil {
			break
		}
		failure = err
		<-changed
	}
	if len(opened) < 2 || !errors.Is(failure, gst.ErrNoFrame) && !errors.Is(failure, ErrStalled) {
		t.Errorf("opened %d times, after %v", len(opened), failure)
	}
}

func TestAPipelinesControlsAreItsDevices(t *testing.T) {
	for source, want := range map[string]string{
		"v4l2src ! jpegdec":                            "/dev/video0",
		`v4l2src io-mode=2 device="/dev/video2"!queue`: "/dev/video2",
		"libcamerasrc ! appsink":                       "",
	} {
		if got := pipelineControls(Config{Source: source}); got != want {
			t.Errorf("%s: %q", source, got)
		}
	}
}

// BenchmarkIdle reports the processor time that a 640×480 camera takes at 30 frames a second,
// probed as an idle terminal does. It includes drawing the test pattern, which a camera does not need.
func BenchmarkIdle(b *testing.B) {
	c := openCamera(Config{}, func() (stream, error) {
		return openPipeline(Config{Source: "videotestsrc is-live=true pattern=black ! video/x-raw,format=NV12,width=640,height=480,framerate=30/1"})
	})
	defer c.Close() //nolint:errcheck // only frees it
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	time.Sleep(2 * time.Second)
	before := used()
	for b.Loop() {
		if _, err := c.Next(b.Context(), time.Now()); err != nil {
			b.Fatal(err)
		}
		c.Rest()
		time.Sleep(400 * time.Millisecond)
	}
	b.ReportMetric(100*(used()-before).Seconds()/b.Elapsed().Seconds(), "%core")
}
