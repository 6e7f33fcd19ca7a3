package people

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"limbus/internal/person"
	"limbus/internal/testkit/must"
	"limbus/pipeline/template"
	"limbus/store"
)

// BenchmarkReady starts a fresh process on a full store, and reports how long it takes to load its libraries, models and
// gallery, and its peak resident memory. LIMBUS_LONG=1 adds 100,000 people, who take over 7 GB of disk.
func BenchmarkReady(b *testing.B) {
	if dir := os.Getenv("LIMBUS_BENCH_DATA"); dir != "" {
		r := openRegistry(b, dir, defaultModel())
		fmt.Printf("eyes %d\n%s", r.Status().Eyes, must.Get(os.ReadFile("/proc/self/status")))
		os.Exit(0)
	}
	sizes := []int{1000, 10_000}
	if os.Getenv("LIMBUS_LONG") != "" {
		sizes = append(sizes, 100_000)
	}
	dir, filled := b.TempDir(), 0
	for _, size := range sizes {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			fill(b, dir, filled, size)
			filled = size
			for b.Loop() {
				child := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=Ready")
				child.Env = append(os.Environ(), "LIMBUS_BENCH_DATA="+dir)
				found := regexp.MustCompile(`(?s)eyes (\d+).*VmHWM:\s*(\d+)`).FindStringSubmatch(string(must.Get(child.Output())))
				if found[1] != strconv.Itoa(2*size) {
					b.Fatalf("%s eyes were loaded", found[1])
				}
				b.ReportMetric(float64(must.Get(strconv.Atoi(found[2])))/1024, "peak-MB")
				b.ReportMetric((child.ProcessState.UserTime() + child.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}

// fill stores people with two eyes of three samples and a fallback code.
func fill(b *testing.B, dir string, from, to int) {
	s := must.Get(store.Open(dir, store.Options{}))
	var records []*store.Record
	for n := from; n < to; n++ {
		record := &store.Record{Person: person.Person{Name: fmt.Sprint("person ", n)}}
		for side := range 2 {
			samples := templatesOf(drawn(defaultModel().Version(), uint64(2*n+side), 3))
			for i := range samples {
				samples[i].Periocular = new(template.Map).Descriptor()
			}
			fallbackCode := template.Template{Version: "fallbackCode", Iris: samples[0].Iris}
			record.Eyes = append(record.Eyes, store.Eye{Reference: samples[0], Samples: samples, Fallbacks: []template.Template{fallbackCode}})
		}
		if records = append(records, record); len(records) == 500 || n == to-1 {
			must.Get(s.Save("benchmark", records...))
			records = nil
		}
	}
	must.OK(b, s.Close())
}

// BenchmarkEnrol enrols 2,000 people from templates, in batches of the size that the command sends, and singly.
func BenchmarkEnrol(b *testing.B) {
	for _, size := range []int{1, 8} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			const everyone = 2000
			for b.Loop() {
				r, start := openRegistry(b, b.TempDir(), defaultModel()), time.Now()
				for n := 0; n < everyone; n += size {
					batch := make([]Enrolment, size)
					for i := range batch {
						version, eye := r.recognizer.Version(), uint64(2*(n+i))
						batch[i] = Enrolment{Name: strconv.Itoa(n + i), Probes: join(drawn(version, eye, 3), drawn(version, eye+1, 3))}
					}
					must.Get(r.Enrol("benchmark", batch...))
				}
				b.ReportMetric(float64(r.Status().People)/time.Since(start).Seconds(), "people/s")
			}
		})
	}
}
