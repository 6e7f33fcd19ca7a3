package bench

import (
	"encoding/binary"
	"image"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"limbus/internal/sim/scene"
	"limbus/internal/sim/synth"
	"limbus/internal/testkit/must"
	"limbus/pipeline"
	"limbus/pipeline/match"
	"limbus/pipeline/template"
)

// cores gives each board's instructions a second: its clock rate, times a guess at how many it does in a cycle.
var cores = map[string]float64{"cortex-a72": 1.5e9 * 1, "cortex-a76": 2.4e9 * 2}

// scripts/count-arm64.sh runs this under an emulator that counts instructions. Each stands for a nanosecond.
func TestInstructionsOnARM(t *testing.T) {
	counter, err := os.Open(os.Getenv("LIMBUS_COUNTER"))
	if err != nil {
		t.Skip(`"make count-arm64" runs it`)
	}
	defer counter.Close()
	instructions := func() time.Duration {
		var count [8]byte
		must.Get(counter.ReadAt(count[:], 0))
		return time.Duration(binary.NativeEndian.Uint64(count[:]))
	}
	core := os.Getenv("QEMU_CPU")
	report := func(name string, millions float64) {
		if t.Logf("%s: %-32s %7.1f M instructions, an estimated %5.1f ms", core, name, millions, millions*1e9/cores[core]); millions <= 0 {
			t.Error("nothing was counted")
		}
	}
	// Drawing is very slow under emulation, so one picture serves throughout.
	const identity = 1
	r, picture := must.Get(pipeline.New(pipeline.Options{})), synth.Image(identity, 2)
	defer r.Close()
	for _, stage := range must.Get(timeStages(t.Context(), r, Options{Frames: []*image.Gray{picture}, Rounds: 1, Step: func() {}}, instructions)) {
		report(stage.Name, stage.Median)
	}
	probe, sample, err := r.Template(picture)
	must.OK(t, err)
	covered := *sample
	covered.Screen.Overlay.All = 1
	must.Get(r.Encode(&covered)) // The model allocates on its first run.
	before := instructions()
	must.Get(r.Encode(&covered))
	report("encode under an overlay", milliseconds(instructions()-before))

	synctest.Test(t, func(t *testing.T) {
		d := must.Get(openDoor(t.Context(), r, nil, 60, instructions))
		defer func() { must.OK(t, d.close()) }()
		must.OK(t, d.enrol(identity))
		grant, granted, err := d.visit(t.Context(), scene.Animate(picture, sample.Eye), 0)
		if must.OK(t, err); !granted {
			t.Fatal("the visitor is refused")
		}
		report("a grant, less the search", milliseconds(grant.work))
		report("  of which is waited for", milliseconds(grant.delaying))
	})

	gallery, other := match.NewGallery(r.Scorer()), template.Template{Version: probe.Version, Iris: probe.Iris}
	for i := range 2 * mostPeople {
		for column := range other.Code {
			other.Code[column] = rand.Uint64()
		}
		must.OK(t, gallery.Put(strconv.Itoa(i), other))
	}
	before = instructions()
	must.Get(gallery.Search(&probe))
	report("search of 10,000 people", milliseconds(instructions()-before))
}
