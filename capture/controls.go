package capture

import (
	"math"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An exposure level of 1 is longestShutter at the least gain. Less shortens the
// shutter, and more adds gain, which reaches its greatest at MaxExposure.
const (
	MinExposure   = 0.01
	MaxExposure   = 16
	startExposure = 0.5

	// longestShutter keeps a swaying head sharp.
	longestShutter = 10 * time.Millisecond
)

// From linux/videodev2.h and linux/v4l2-controls.h.
const (
	queryControl = 0xc0445624 // VIDIOC_QUERYCTRL
	setControl   = 0xc008561c // VIDIOC_S_CTRL

	idExposureLines = 0x00980911 // V4L2_CID_EXPOSURE: a sensor's, up to a whole frame
	idAutoGain      = 0x00980912
	idGain          = 0x00980913
	idExposureMode  = 0x009a0901 // V4L2_CID_EXPOSURE_AUTO
	idExposureTime  = 0x009a0902 // V4L2_CID_EXPOSURE_ABSOLUTE, in 100 µs
	idAnalogueGain  = 0x009e0903

	autoExposure    = 0
	manualExposure  = 1
	autoShutter     = 3 // V4L2_EXPOSURE_APERTURE_PRIORITY
	controlDisabled = 1
)

// controls are the V4L2 controls of a camera or of its sensor.
type controls interface {
	span(id uint32) (least, most int32, ok bool)
	set(id uint32, value int32) bool
}

// exposeBy takes the exposure out of the camera's hands, and reports whether it could.
func exposeBy(c controls, level float64) bool {
	place := func(id uint32, value func(least, most float64) float64) bool {
		least, most, ok := c.span(id)
		return ok && c.set(id, min(max(int32(math.Round(value(float64(least), float64(most)))), least), most))
	}
	shutter := min(level, 1)
	gain := func(least, most float64) float64 {
		return least + (most-least)*(max(level, 1)-1)/(MaxExposure-1)
	}
	wasAutomatic := c.set(idExposureMode, manualExposure)
	if !place(idExposureTime, func(_, _ float64) float64 { return shutter * float64(longestShutter/(100*time.Microsecond)) }) &&
		!place(idExposureLines, func(_, most float64) float64 { return shutter * most / 3 }) {
		if wasAutomatic { // frozen at some chance value, it would be worse off
			_ = c.set(idExposureMode, autoExposure) || c.set(idExposureMode, autoShutter)
		}
		return false
	}
	c.set(idAutoGain, 0)
	_ = place(idAnalogueGain, gain) || place(idGain, gain)
	return true
}

// exposeDevice sets the exposure through a V4L2 device node, which may be streaming for somebody else.
func exposeDevice(path string, level float64) bool {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // nothing was written
	return exposeBy(device{f}, level)
}

type device struct{ *os.File }

func (d device) span(id uint32) (least, most int32, ok bool) {
	query := struct {
		id, kind                  uint32
		name                      [32]byte
		least, most, step, preset int32
		flags                     uint32
		_                         [2]uint32
	}{id: id}
	ok = d.ioctl(queryControl, unsafe.Pointer(&query)) //nolint:gosec // struct v4l2_queryctrl
	return query.least, query.most, ok && query.flags&controlDisabled == 0
}

func (d device) set(id uint32, value int32) bool {
	control := [2]uint32{id, uint32(value)}
	return d.ioctl(setControl, unsafe.Pointer(&control)) //nolint:gosec // struct v4l2_control
}

func (d device) ioctl(request uintptr, arg unsafe.Pointer) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, d.Fd(), request, uintptr(arg))
	return errno == 0
}
