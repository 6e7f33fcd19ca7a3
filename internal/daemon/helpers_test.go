package daemon

import (
	"context"
	"image"
	"image/png"
	"log/slog"
	"os"
	"testing"

	"limbus/internal/config"
	"limbus/internal/people"
	"limbus/internal/synth"
)

func testConfig(t *testing.T) config.Config {
	t.Helper()
	c := config.Default()
	c.DataDir, c.Camera.Source = t.TempDir(), t.TempDir()
	c.Terminal.Site, c.Terminal.ID = "hq", "front"
	return c
}

func open(t *testing.T, c config.Config, options Options) *Daemon {
	t.Helper()
	options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	d, err := Open(t.Context(), c, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

// start runs the daemon until stop is called or the test ends.
func start(t *testing.T, d *Daemon) (stop func()) {
	t.Helper()
	stop = background(t.Context(), func(ctx context.Context) {
		if err := d.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return stop
}

func enrol(t *testing.T, d *Daemon, name string, identity uint64) {
	t.Helper()
	probe, err := d.Registry.Examine(synth.Image(identity, 1))
	if err != nil {
		t.Fatal(err)
	}
	outcomes, err := d.Registry.Enrol("test", people.Enrolment{Name: name, Probes: []people.Probe{probe}})
	if err != nil || outcomes[0].Err != nil {
		t.Fatal(outcomes, err)
	}
}

func savePNG(t *testing.T, path string, img image.Image) {
	t.Helper()
	f, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := png.Encode(f, img); err != nil {
		t.Fatal(err)
	}
}
