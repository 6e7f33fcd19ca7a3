// Package gst runs a live GStreamer pipeline. OpenCV can too, but it waits for
// ever on one that has stalled, and hides the element that sets the exposure.
package gst

// The few functions used are declared here, from GStreamer's stable 1.0 ABI, so
// that the build needs only the libraries that OpenCV already brings.

/*
#cgo LDFLAGS: -l:libgstapp-1.0.so.0 -l:libgstreamer-1.0.so.0 -l:libgobject-2.0.so.0 -l:libglib-2.0.so.0
#include <stdint.h>
#include <stdlib.h>

typedef struct { uint32_t domain; int code; char *message; } GError;
enum { PARSE_FATAL_ERRORS = 1, STATE_NULL = 1, STATE_PLAYING = 4, STATE_CHANGE_FAILURE = 0 };

void g_error_free(GError *error);
void *g_object_class_find_property(void *class, const char *name);
void gst_init(int *argc, char ***argv);
void *gst_parse_launch_full(const char *description, void *context, int flags, GError **error);
void *gst_bin_get_by_name(void *bin, const char *name);
int gst_element_set_state(void *element, int state);
void *gst_element_get_bus(void *element);
void gst_bus_set_flushing(void *bus, int flushing);
void gst_util_set_object_arg(void *object, const char *name, const char *value);
void gst_object_unref(void *object);
void gst_mini_object_unref(void *object);
void *gst_app_sink_try_pull_sample(void *sink, uint64_t nanoseconds);
void *gst_sample_get_caps(void *sample);
void *gst_sample_get_buffer(void *sample);
void *gst_caps_get_structure(void *caps, unsigned index);
int gst_structure_get_int(void *structure, const char *field, int *value);
size_t gst_buffer_extract(void *buffer, size_t offset, void *to, size_t size);

static int has_property(void *object, const char *name) {
	return g_object_class_find_property(*(void **)object, name) != NULL;
}

static int get_size(void *sample, int *width, int *height) {
	void *caps = gst_sample_get_caps(sample), *format = caps ? gst_caps_get_structure(caps, 0) : NULL;
	return format && gst_structure_get_int(format, "width", width) && gst_structure_get_int(format, "height", height);
}
*/
import "C"

import (
	"errors"
	"image"
	"sync"
	"time"
	"unsafe"
)

// ErrNoFrame means that a pipeline has stalled, failed or ended.
var ErrNoFrame = errors.New("the pipeline gives no frames")

// Each of these formats starts with a plane of 8-bit grey, whose rows are padded to four bytes.
const sink = ` ! videoconvert ! appsink name=limbus_sink max-buffers=1 drop=true sync=false caps="video/x-raw,format={GRAY8,NV12,I420}"`

var initialise = sync.OnceFunc(func() { C.gst_init(nil, nil) })

// Pipeline is used by one goroutine.
type Pipeline struct{ bin, sink unsafe.Pointer }

// Start plays a pipeline, given without its sink.
func Start(description string) (*Pipeline, error) {
	initialise()
	text := C.CString(description + sink)
	defer C.free(unsafe.Pointer(text))
	var failure *C.GError
	p := &Pipeline{bin: C.gst_parse_launch_full(text, nil, C.PARSE_FATAL_ERRORS, &failure)} //nolint:gocritic // cgo's own code
	if p.bin == nil {
		defer C.g_error_free(failure)
		return nil, errors.New(C.GoString(failure.message))
	}
	if p.sink = p.element("limbus_sink"); p.sink == nil || C.gst_element_set_state(p.bin, C.STATE_PLAYING) == C.STATE_CHANGE_FAILURE {
		p.Close()
		return nil, errors.New("it does not start: is the camera plugged in, and free?")
	}
	bus := C.gst_element_get_bus(p.bin)
	C.gst_bus_set_flushing(bus, 1) // nobody reads it, and it would grow
	C.gst_object_unref(bus)
	return p, nil
}

func (p *Pipeline) element(name string) unsafe.Pointer {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.gst_bin_get_by_name(p.bin, text)
}

// Set sets a property of a named element, and reports whether both exist.
func (p *Pipeline) Set(element, property, value string) bool {
	e := p.element(element)
	if e == nil {
		return false
	}
	defer C.gst_object_unref(e)
	name, text := C.CString(property), C.CString(value)
	defer C.free(unsafe.Pointer(name))
	defer C.free(unsafe.Pointer(text))
	C.gst_util_set_object_arg(e, name, text)
	return C.has_property(e, name) != 0
}

// Skip discards the next frame.
func (p *Pipeline) Skip(timeout time.Duration) error {
	sample := C.gst_app_sink_try_pull_sample(p.sink, C.uint64_t(timeout))
	if sample == nil {
		return ErrNoFrame
	}
	C.gst_mini_object_unref(sample)
	return nil
}

// Read returns the next frame's brightness.
func (p *Pipeline) Read(timeout time.Duration) (*image.Gray, error) {
	sample := C.gst_app_sink_try_pull_sample(p.sink, C.uint64_t(timeout))
	if sample == nil {
		return nil, ErrNoFrame
	}
	defer C.gst_mini_object_unref(sample)
	var width, height C.int
	buffer := C.gst_sample_get_buffer(sample)
	if buffer == nil || C.get_size(sample, &width, &height) == 0 || width < 1 || height < 1 {
		return nil, ErrNoFrame
	}
	w, h := int(width), int(height)
	stride := (w + 3) &^ 3
	pix := make([]byte, stride*h)
	if int(C.gst_buffer_extract(buffer, 0, unsafe.Pointer(&pix[0]), C.size_t(len(pix)))) < len(pix) {
		return nil, ErrNoFrame
	}
	for y := 1; y < h && stride > w; y++ {
		copy(pix[y*w:], pix[y*stride:][:w])
	}
	return &image.Gray{Pix: pix[:w*h], Stride: w, Rect: image.Rect(0, 0, w, h)}, nil
}

// Close stops the pipeline, and frees its camera.
func (p *Pipeline) Close() {
	C.gst_element_set_state(p.bin, C.STATE_NULL)
	if p.sink != nil {
		C.gst_object_unref(p.sink)
	}
	C.gst_object_unref(p.bin)
}
